"""Helpers and constants that a model writes below a function, moved into its body."""

import ast
import re
import textwrap
from collections.abc import Collection

from lsr.source.lines import reindent, rows

_DEFINES = re.compile(r"\s*(?:(?:async\s+)?def|class)\s+(\w+)|\s*(\w+)\s*(?::[^=]+)?=(?!=)")
_GOES_WITH_A_DEFINITION = re.compile(r"\s*(@|import\s|from\s)")
_BINDS_ITS_FIRST_PARAMETER = re.compile(r"^@(staticmethod|classmethod)\n", re.MULTILINE)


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
                found[name] = textwrap.dedent(text)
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
        found[name] = textwrap.dedent(text)
    return found, ended


def with_helpers(body: str, definitions: dict[str, str], lacking: Collection[str]) -> str:
    """Those that the body lacks, or that those use, go at its top. A method becomes a function."""
    needed = set(lacking) & set(definitions)
    while more := _used_by([definitions[name] for name in needed], definitions) - needed:
        needed |= more
    text = "".join(f"{reindent(each)}\n" for name, each in definitions.items() if name in needed)
    text += body
    for name in needed:
        is_static = definitions[name].startswith("@staticmethod")
        receiver = "" if is_static else r"\1, "
        text = re.sub(rf"\b(self|cls)\.{name}\(", f"{name}({receiver}", text)
        text = re.sub(rf"\b{name}\((self|cls), \)", rf"{name}(\1)", text)
    return _BINDS_ITS_FIRST_PARAMETER.sub("", text) if needed else text


def _used_by(texts: list[str], names: Collection[str]) -> set[str]:
    return set(re.findall(r"\w+", "".join(texts))) & set(names)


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
