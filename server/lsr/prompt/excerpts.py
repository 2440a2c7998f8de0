"""What to show the model of the tests: concrete cases, with the values that they really use."""

import ast
import contextlib
import copy
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from lsr.judge.run.suite import Suite
from lsr.source.function import Def, Function
from lsr.source.text import parse
from lsr.workspace.outline import names_in
from lsr_sandbox.messages import CaseRecord

Values = dict[str, ast.expr]
_MOST_TESTS = 50
_MOST_CASES = 20
_MOST_EXCERPTS = 200
# Only so many can be shown, and so only these are worth choosing for variety.
_VARIED = 8
_STRING = r"'[^'\n]*'|\"[^\"\n]*\""


def excerpts(
    tests: Mapping[str, Def],
    function: Function,
    cases: Sequence[CaseRecord] = (),
    failing: Collection[str] = (),
) -> list[str]:
    """Best first: what fails, direct calls, and cases that are unlike those before them.

    `cases` are from a run. Without them, the source alone has to do.
    """
    by_key = defaultdict[str, list[CaseRecord]](list)
    for case in cases:
        by_key[case["key"]].append(case)
    shown = [key for key in tests if not _is_skipped(tests[key], by_key[key])]
    urgent = [
        example
        for case in [c for c in cases if c["id"] in failing and c["key"] in tests][:_MOST_CASES]
        for example in _examples(tests[case["key"]], [case], function)
    ]
    direct = [key for key in shown if function.name in names_in(tests[key])]
    each_test = (
        _examples(tests[key], by_key[key], function) for key in (direct or shown)[:_MOST_TESTS]
    )
    rounds = itertools.zip_longest(*each_test)
    others = [example for each in rounds for example in each if example][:_MOST_EXCERPTS]
    return [*dict.fromkeys([*urgent[:2], *_varied(others)])]


def excerpts_of(suite: Suite, failing: Collection[str] = ()) -> list[str]:
    """Of its chosen tests."""
    relevant = suite.relevant
    index = suite.runner.index
    keys = set(relevant.filter.keys or ())
    files = relevant.filter.files
    nodes = {key: node for path in files for key, node in index.tests_in(path) if key in keys}
    return excerpts(nodes, suite.function, relevant.cases, failing)


def _is_skipped(test: Def, cases: list[CaseRecord]) -> bool:
    if cases:
        return all(each["outcome"] == "skipped" and not each.get("waits_for") for each in cases)
    return any("skip" in names_in(mark) for mark in test.decorator_list)


def _varied(examples: list[str]) -> list[str]:
    """Each next one adds the most for its length. Of equals, the earlier is taken."""
    words = {each: _features(each) for each in examples}
    chosen = examples[:1]
    seen = set(words[examples[0]] if examples else ())
    rest = [each for each in words if each not in chosen]
    while rest and len(chosen) < _VARIED:
        chosen.append(
            max(rest, key=lambda each: min(len(words[each] - seen), 4) / (80 + len(each)))
        )
        rest.remove(chosen[-1])
        seen |= words[chosen[-1]]
    return chosen + rest


def _features(example: str) -> set[str]:
    """Its words, and of its strings the kinds of character, which matter more than their words."""
    strings = re.findall(_STRING, example)
    kinds = {
        "'" + re.sub("[A-Z]", "A", re.sub(r"[a-z]", "a", re.sub(r"\d", "0", c)))
        for s in strings
        for c in s
    }
    return {*re.findall(r"\w+|\S", re.sub(_STRING, " ", example)), *strings[:1], *kinds}


def _examples(test: Def, cases: list[CaseRecord], function: Function) -> Iterator[str]:
    statements = test.body[1:] if ast.get_docstring(test) else test.body
    seen = [_parsed(each["values"]) for each in cases[:_MOST_CASES] if each.get("values")]
    for values in seen or _parameter_sets(test):
        if all(isinstance(each, ast.Assert) or _is_assertion(each) for each in statements):
            calling = [each for each in statements if function.name in names_in(each)]
            yield from (_filled([each], values) for each in calling or statements)
        else:
            yield _filled(statements, values)


def _is_assertion(statement: ast.stmt) -> bool:
    return ast.unparse(statement).startswith("self.assert")


def _parsed(values: Mapping[str, str]) -> Values:
    found: Values = {}
    for name, text in values.items():
        with contextlib.suppress(SyntaxError):
            if isinstance(statement := parse(text).body[0], ast.Expr):
                found[name] = statement.value
    return found


def _filled(statements: list[ast.stmt], values: Values) -> str:
    """A small model reads `f(2) == 4` far better than names. What may change keeps its name."""
    tree = ast.Module(copy.deepcopy(statements), [])
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    uses = Counter(name for node in nodes if (name := ast.unparse(node)) in values)
    kept = {ast.unparse(node) for node in nodes if not isinstance(node.ctx, ast.Load)}
    kept |= {
        ast.unparse(n.value) for n in ast.walk(tree) if isinstance(n, ast.Subscript | ast.Attribute)
    }
    kept |= {
        n for n, count in uses.items() if count > 1 and not isinstance(values[n], ast.Constant)
    }
    above = [f"{name} = {ast.unparse(values[name])}" for name in uses if name in kept]
    inline = {name: values[name] for name in uses if name not in kept}
    return "\n".join([*above, ast.unparse(_Fill(inline).visit(tree))])


def _parameter_sets(test: Def) -> list[Values]:
    for mark in test.decorator_list:
        if not (isinstance(mark, ast.Call) and "parametrize" in names_in(mark.func)):
            continue
        try:
            given = ast.literal_eval(mark.args[0])
        except (ValueError, IndexError):
            continue
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        sets: list[Values] = []
        for row in getattr(mark.args[-1], "elts", [])[:_MOST_CASES]:
            is_param = isinstance(row, ast.Call) and "param" in names_in(row.func)
            cells = row.args if is_param else getattr(row, "elts", []) if len(names) > 1 else [row]
            sets.append(dict(zip(names, cells, strict=False)))
        return sets or [{}]
    return [{}]


class _Fill(ast.NodeTransformer):
    def __init__(self, values: Values) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._values.get(node.id, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._values.get(ast.unparse(node)) or self.generic_visit(node)
