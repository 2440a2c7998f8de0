"""Names that a body uses and that do not exist, by what the live objects have shown."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lsr.core.protocols import Fault
from lsr.source.function import Def, Function
from lsr.source.imports import bound_in, missing_imports, visible_names
from lsr.source.lines import ends_in_string, rows
from lsr.source.text import parse

_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.\w*)+")
_BINDS = r"\b(?:for|as|lambda)\b[\w\s,()]*\b{0}\b|(?<![.\w]){0}\s*(?:,[\w\s,]*)?:?=(?!=)"
# In these a name may be bound after it is written, or its absence may be caught.
_LATER = (ast.For, ast.AsyncFor, ast.While, ast.Lambda, ast.Try, ast.ClassDef, *Def.__args__)
_OF_EACH_MODULE = {"__file__", "__class__", "__path__", "__builtins__", "__annotations__"}


@dataclass(frozen=True)
class Names:
    function: Function
    # Empty if no test has shown them.
    globals: frozenset[str] = frozenset()
    members: Mapping[str, frozenset[str]] = field(default_factory=dict)
    keywords: Mapping[str, frozenset[str]] = field(default_factory=dict)
    complete: frozenset[str] = frozenset()
    importable: Mapping[str, str] = field(default_factory=dict)

    def leads_astray(self, text: str, piece: str) -> bool:
        """Whether the piece takes the text into an attribute that no object has shown."""
        line = text.rpartition("\n")[2]
        for dotted in _DOTTED.finditer(line + piece) if "." in line + piece else ():
            owner, _, name = dotted[0].rpartition(".")
            if dotted.end() < len(line) or owner not in self.members:
                continue
            is_whole = dotted.end() < len(line + piece) or not piece
            known = self.members[owner]
            if name in known or (not is_whole and any(each.startswith(name) for each in known)):
                continue
            is_rebound = re.search(_BINDS.format(owner.partition(".")[0]), text)
            return not (is_rebound or ends_in_string(text))
        return False

    def fault_in(self, prefix: str) -> Fault | None:
        """Of the last of these whole lines."""
        last = [row for row in rows(prefix) if row.starts_statement][-1:]
        for ending in ("", *(f"{row.indent}    pass\n" for row in last)):
            try:
                tree = parse(prefix + ending)
            except SyntaxError:
                continue
            start = prefix[: prefix.rindex(last[0].text)].count("\n") + 1 if last else 0
            return next(self._faults(tree, start), None)
        return None

    def undefined_in(self, body: str) -> set[str]:
        """Those that no import would supply either."""
        if not (unknown := self.unbound_in(body)):
            return set()
        return unknown - {*" ".join(missing_imports(self.function, body, self.importable)).split()}

    def unbound_in(self, body: str) -> set[str]:
        try:
            tree = parse(body)
        except SyntaxError:
            return set()
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        unknown = used - self.globals - visible_names(self.function) - set(bound_in(tree))
        # Unless a run has shown them, a star import may bring any names.
        return (
            unknown - _OF_EACH_MODULE
            if self.globals or "*" not in visible_names(self.function)
            else set()
        )

    def _faults(self, tree: ast.Module, start: int) -> Iterator[Fault]:
        bound, last = set(bound_in(tree)), tree.body[-1:]
        is_plain = not any(isinstance(node, _LATER) for each in last for node in ast.walk(each))
        if last and self._only_calls_itself(tree):
            yield Fault("It only calls itself.", True, self.function.name)
        undefined = self.undefined_in(ast.unparse(tree))
        stored = {
            ast.unparse(n) for n in ast.walk(tree) if isinstance(getattr(n, "ctx", 0), ast.Store)
        }
        for node in ast.walk(tree):
            if getattr(node, "lineno", 0) < start:
                continue
            if isinstance(node, ast.Name) and node.id in undefined:
                is_sure = is_plain and isinstance(last[0], ast.Return | ast.Assign | ast.Expr)
                yield Fault(f"There is no name {node.id}.", is_sure, node.id)
            elif isinstance(node, ast.Attribute) and ast.unparse(node) not in stored:
                owner = ast.unparse(node.value)
                is_known = node.attr in self.members.get(owner, (node.attr,))
                if not (is_known or owner.partition(".")[0] in bound or owner in stored):
                    is_sure = is_plain and owner in self.complete
                    yield Fault(f"{owner} has no {node.attr}.", is_sure, f".{node.attr}")
            elif isinstance(node, ast.Call) and (called := ast.unparse(node.func)) not in bound:
                for name in (each.arg for each in node.keywords if each.arg):
                    if name not in self.keywords.get(called, (name,)):
                        yield Fault(f"{called} takes no {name}.", False, f"{name}=")

    def _only_calls_itself(self, tree: ast.Module) -> bool:
        """With nothing before the call that could end the recursion."""
        function, parameters = self.function, self.function.node.args.args
        is_method = function.owner and parameters
        itself = f"{parameters[0].arg}.{function.name}" if is_method else function.name
        is_property = any("property" in ast.unparse(each) for each in function.node.decorator_list)
        if (function.node.decorator_list and not is_property) or (function.owner and not is_method):
            return False
        branching = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension, ast.Yield, ast.YieldFrom)
        if not all(isinstance(each, ast.Return | ast.Assign | ast.Expr) for each in tree.body):
            return False
        nodes = list(ast.walk(tree))
        uses = [n.func for n in nodes if isinstance(n, ast.Call)]
        uses += [n for n in nodes if is_property and isinstance(n, ast.Attribute)]
        is_shadowed = function.name in {*bound_in(tree), *bound_in(function.node.args)}
        return (
            any(ast.unparse(each) == itself for each in uses)
            and not any(isinstance(node, branching) for node in nodes)
            and not is_shadowed
        )
