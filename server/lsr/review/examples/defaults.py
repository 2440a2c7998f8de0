"""Arguments that a call leaves to their defaults. Once spelled out, they vary like any other."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from lsr.review.examples.calls import Call, name_called
from lsr.source.text import parse


class Defaults:
    def __init__(
        self, values: Mapping[str, Mapping[str, str]], parameters_of: Callable[[str], Sequence[str]]
    ) -> None:
        """`values` has code for each default, by the class or function, and by the parameter."""
        self._values = values
        self._parameters_of = parameters_of

    def spelled_out(self, call: Call) -> Call:
        return self._rewritten(call, self._add)

    def left_out(self, call: Call) -> Call:
        return self._rewritten(call, self._remove)

    def _add(self, node: ast.Call, defaults: Mapping[str, str]) -> None:
        given = {each.arg for each in node.keywords}
        given.update(self._parameters_of(name_called(node))[: len(node.args)])
        for name, code in defaults.items():
            if name not in given:
                node.keywords.append(ast.keyword(name, ast.parse(code, mode="eval").body))

    def _remove(self, node: ast.Call, defaults: Mapping[str, str]) -> None:
        node.keywords = [
            each
            for each in node.keywords
            if defaults.get(each.arg or "") != ast.unparse(each.value)
        ]

    def _rewritten(self, call: Call, change: Callable[[ast.Call, Mapping[str, str]], None]) -> Call:
        def rewritten(statement: str) -> str:
            if not any(f"{callee}(" in statement for callee in self._values):
                return statement
            [tree] = parse(statement).body
            for node in [each for each in ast.walk(tree) if isinstance(each, ast.Call)]:
                change(node, self._values.get(name_called(node), {}))
            return ast.unparse(tree)

        return replace(call, setup=tuple(map(rewritten, call.setup)), main=rewritten(call.main))
