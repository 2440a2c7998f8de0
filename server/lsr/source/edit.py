"""Putting a program in place of a function's body."""

import ast
import contextlib

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.source.function import Def, Function
from lsr.source.importing import import_edits, newline_near
from lsr.source.lines import reindent, rows
from lsr.source.text import Edit, apply_edits, parse, quietly, split_lines, with_unix_newlines


def edits_for(function: Function, program: Program) -> list[Edit]:
    """Edits to the user's text: the body first, then the imports if there are any."""
    at = function.module.original_offset
    return [Edit(at(edit.start), at(edit.end), edit.text) for edit in _edits(function, program)]


def module_with(function: Function, program: Program) -> tuple[str, int]:
    """The runnable text of the whole file, and the line of the function's `def` in it."""
    text = function.module.text
    edits = _edits(function, program)
    added = sum(
        len(split_lines(e.text)) - len(split_lines(text[e.start : e.end])) for e in edits[1:]
    )
    return apply_edits(text, edits), function.node.lineno + added


def function_alone(function: Function, body: str) -> str:
    """The function on its own lines, within only its scopes: it compiles in no time."""
    module = function.module
    futures = [
        alias.name
        for node in module.tree.body
        if isinstance(node, ast.ImportFrom) and node.module == "__future__"
        for alias in node.names
    ]
    above = [f"from __future__ import {', '.join(futures)}"] if futures else []
    header = module.text[module.index.starts[function.node.lineno - 1] : function.span[0]]
    own = header[: len(header) - len(header.lstrip(" \t\f"))].rpartition("\f")[2]
    for depth, scope in enumerate(function.parents):
        opening = "class {}:" if isinstance(scope, ast.ClassDef) else "def {}():"
        above.append(own[:depth] + opening.format(scope.name))
    if own and not function.parents:
        above.append("if True:")
    padding = "\n" * (function.node.lineno - 1 - len(above))
    edit = _body_edit(function, body)
    return padding + "".join(f"{line}\n" for line in above) + header + edit.text + "\n"


def compile_error(function: Function, body: str) -> str:
    """Why the body does not compile in its place, or ""."""
    whole = function.is_nested  # `nonlocal` needs the enclosing function's variables.
    text = module_with(function, Program(body))[0] if whole else function_alone(function, body)
    try:
        with quietly():
            # Under the file's own name, an error would quote the line that is on disk.
            compile(text, "<body>", "exec", dont_inherit=True)
    except SyntaxError as error:
        where = f" in `{error.text.strip()[:80]}`" if error.text and error.text.strip() else ""
        return f"SyntaxError: {error.msg}{where}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"SyntaxError: {error}"
    return ""


def refuse_whole_definition(function: Function, body: str) -> None:
    """Nested in the function, its own `def` would do nothing."""
    with contextlib.suppress(SyntaxError):
        last = parse(reindent(with_unix_newlines(body))).body[-1:]
        if any(isinstance(node, Def) and node.name == function.name for node in last):
            raise LsrError(
                f"The body is a whole definition of {function.name}",
                "give only its statements, without the `def` line",
            )


def compiling_start(function: Function, body: str) -> str:
    """As much of an unfinished or broken body as compiles, so that accepting it breaks nothing."""
    every = list(rows(body))
    for end in range(len(every), 0, -1):
        start = "".join(row.text for row in every[:end])
        last = next((row for row in reversed(every[:end]) if row.starts_statement), every[0])
        for ending in ("", f"{last.indent}    ...\n"):
            if not compile_error(function, start + ending):
                return start + ending
    return ""


def _edits(function: Function, program: Program) -> list[Edit]:
    top = function.parents[0].lineno if function.parents else function.first_line
    return [
        _body_edit(function, program.body),
        *import_edits(function.module, program.imports, top),
    ]


def _body_edit(function: Function, body: str) -> Edit:
    module = function.module
    (start, end) = function.span
    base, unit = function.indentation
    newline = newline_near(module.text, start)
    code = reindent(with_unix_newlines(body), base, unit).removesuffix("\n") or f"{base}pass"
    text = ("\n" + code).replace("\n", newline)
    if function.is_one_liner:
        # What shares the header's line and is not the body moves or stays, but is not lost.
        if docstring := function.docstring_node:
            kept = module.text[module.index.start_of(docstring) : module.index.end_of(docstring)]
            text = newline + base + kept + text
        rest = module.text[module.index.end_of(function.node) : end]
        text = (rest if rest.lstrip().startswith("#") else "") + text
    return Edit(start, end, text)
