"""Helpers and constants that a model writes below a function, moved into its body."""

import ast
import re
import textwrap
from collections.abc import Callable

from lsr.source.lines import reindent, rows
from lsr.source.text import parse

# The names that a body uses and that nothing defines.
Lacking = Callable[[str], set[str]]

_DEFINES = re.compile(r"\s*(?:(?:async\s+)?def|class)\s+(\w+)|\s*(\w+)\s*(?::[^=]+)?=(?!=)")
_GOES_WITH_A_DEFINITION = re.compile(r"\s*(@|import\s|from\s)")
_KIND_OF_METHOD = re.compile(r"\A@(staticmethod|classmethod)\n")
_COMMENTS_AT_THE_END = re.compile(r"(^[ \t]*(#.*)?\n)+\Z", re.MULTILINE)


def definitions_in(below: str, *, ended: bool) -> tuple[dict[str, str], bool]:
    """The whole ones at the start of the text, by name; and whether no more can follow."""
    found: dict[str, str] = {}
    name = ""
    text = ""
    margin = None
    for row in rows(below if not ended or below.endswith("\n") else below + "\n"):
        is_a_fence = not row.in_string and row.text.lstrip().startswith("`")
        if is_a_fence or (row.starts_statement and (margin is None or len(row.indent) <= margin)):
            if name:
                found[name] = _tidy(text)
                name = text = ""
            if not (is_a_fence or row.text.endswith("\n")):
                return found, False
            margin = len(row.indent)
            defining = _DEFINES.match(row.text)
            if is_a_fence or not (defining or _GOES_WITH_A_DEFINITION.match(row.text)):
                return found, True
            name = (defining[1] or defining[2]) if defining else ""
        if margin is not None:
            text += row.text
    if ended and name:
        found[name] = _tidy(text)
    return found, ended


def _tidy(definition: str) -> str:
    """Comments below it are about what follows."""
    return textwrap.dedent(_COMMENTS_AT_THE_END.sub("", definition))


def with_helpers(body: str, definitions: dict[str, str], lacking: Lacking) -> str:
    """Those that the body lacks, or that those lack, go at its top. A method becomes a function."""
    needed: set[str] = set()
    text = body
    while more := (lacking(text) & set(definitions)) - needed:
        needed |= more
        chosen = {name: each for name, each in definitions.items() if name in needed}
        text = "".join(f"{_KIND_OF_METHOD.sub('', reindent(each))}\n" for each in chosen.values())
        text += body
        for name, definition in chosen.items():
            text = _with_plain_calls(text, name, definition)
    return text


def _with_plain_calls(text: str, name: str, definition: str) -> str:
    """`self.name(x)` becomes `name(self, x)`. Only the calls' own lines are touched."""
    kind = _KIND_OF_METHOD.match(definition)

    def plain(call: re.Match[str]) -> str:
        receiver, closing = call.groups("")
        if kind and kind[1] == "staticmethod":
            return f"{name}({closing}"
        if kind and receiver == "self":
            receiver = "type(self)"
        return f"{name}({receiver}{closing or ', '}"

    changed = re.sub(rf"\b(self|cls)\.{name}\((\))?", plain, text)
    try:
        parse(changed)
    except SyntaxError:  # A bare generator cannot follow another argument.
        return re.sub(rf"\b(self|cls)\.{name}\(", rf"{name}.__get__(\1)(", text)
    return changed


def private_methods_called(tree: ast.AST) -> set[str]:
    """As `self._name(...)`."""
    called = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {
        each.attr
        for each in called
        if isinstance(each, ast.Attribute)
        and ast.unparse(each.value) in ("self", "cls")
        and each.attr.startswith("_")
    }
