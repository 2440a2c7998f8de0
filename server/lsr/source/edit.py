"""Putting a program in place of a function's body."""

import ast

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.source.function import Def, Function, Module
from lsr.source.importing import import_edits
from lsr.source.lines import indentation_of, reindent, rows
from lsr.source.text import (
    Edit,
    apply_edits,
    newline_near,
    parse,
    quietly,
    split_lines,
    with_unix_newlines,
)

_LONGEST_QUOTE = 80


def edits_for(function: Function, program: Program) -> list[Edit]:
    """Edits to the user's text: the body first, then the imports if there are any."""
    edits = [_body_edit(function, program.body), *_import_edits(function, program)]
    return function.module.in_the_original(edits)


def module_with(function: Function, program: Program) -> tuple[str, int]:
    """The runnable text of the whole file, and the line of the function's `def` in it."""
    text = function.module.text
    imports = _import_edits(function, program)
    line = function.node.lineno
    for edit in imports:
        line += len(split_lines(edit.text)) - len(split_lines(text[edit.start : edit.end]))
    return apply_edits(text, [_body_edit(function, program.body), *imports]), line


def function_alone(function: Function, body: str) -> str:
    """The function on its own lines, within only its scopes: it compiles in no time."""
    module = function.module
    body_start, _ = function.span
    header = module.text[module.index.starts[function.node.lineno - 1] : body_start]
    above = [*_future_imports(module), *_enclosing_headers(function, indentation_of(header))]
    padding = "\n" * (function.node.lineno - 1 - len(above))
    opening = "".join(f"{line}\n" for line in above)
    return padding + opening + header + _body_edit(function, body).text + "\n"


def _future_imports(module: Module) -> list[str]:
    """All of them in one line, or no line."""
    features = [
        alias.name
        for node in module.tree.body
        if isinstance(node, ast.ImportFrom) and node.module == "__future__"
        for alias in node.names
    ]
    return [f"from __future__ import {', '.join(features)}"] if features else []


def _enclosing_headers(function: Function, indent: str) -> list[str]:
    """Lines under which the function can keep its indentation."""
    if indent and not function.parents:
        return ["if True:"]
    headers = []
    for depth, parent in enumerate(function.parents):
        if isinstance(parent, ast.ClassDef):
            headers.append(f"{indent[:depth]}class {parent.name}:")
        else:
            headers.append(f"{indent[:depth]}def {parent.name}():")
    return headers


def compile_error(function: Function, body: str) -> str:
    """Why the body does not compile in its place, or ""."""
    if function.is_nested:  # `nonlocal` needs the enclosing function's variables.
        text, _ = module_with(function, Program(body))
    else:
        text = function_alone(function, body)
    try:
        with quietly():
            # Under the file's own name, an error would quote the line that is on disk.
            compile(text, "<body>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = (error.text or "").strip()
        where = f" in `{line[:_LONGEST_QUOTE]}`" if line else ""
        return f"SyntaxError: {error.msg}{where}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"SyntaxError: {error}"
    return ""


def refuse_whole_definition(function: Function, body: str) -> None:
    """Nested in the function, its own `def` would do nothing."""
    try:
        statements = parse(reindent(with_unix_newlines(body))).body
    except SyntaxError:
        return
    last = statements[-1] if statements else None
    if isinstance(last, Def) and last.name == function.name:
        raise LsrError(
            f"The body is a whole definition of {function.name}",
            "give only its statements, without the `def` line",
        )


def compiling_start(function: Function, body: str) -> str:
    """As much of an unfinished or broken body as compiles, so that accepting it breaks nothing."""
    kept = list(rows(body))
    while kept:
        start = "".join(row.text for row in kept)
        last = next((row for row in reversed(kept) if row.starts_statement), kept[0])
        for ending in ("", f"{last.indent}    ...\n"):
            if not compile_error(function, start + ending):
                return start + ending
        kept.pop()
    return ""


def _import_edits(function: Function, program: Program) -> list[Edit]:
    top = function.parents[0].lineno if function.parents else function.first_line
    return import_edits(function.module, program.imports, top)


def _body_edit(function: Function, body: str) -> Edit:
    start, end = function.span
    base, unit = function.indentation
    newline = newline_near(function.module.text, start)
    code = reindent(with_unix_newlines(body), base, unit).removesuffix("\n") or f"{base}pass"
    text = ("\n" + code).replace("\n", newline)
    if function.is_one_liner:
        text = _kept_of_a_one_liner(function, newline + base) + text
    return Edit(start, end, text)


def _kept_of_a_one_liner(function: Function, line_break: str) -> str:
    """Its comment stays on the header's line, and its docstring moves to the next."""
    text = function.module.text
    index = function.module.index
    rest = text[index.end_of(function.node) : index.end_of_last_line(function.node)]
    kept = rest if rest.lstrip().startswith("#") else ""
    if docstring := function.docstring_node:
        kept += line_break + text[index.start_of(docstring) : index.end_of(docstring)]
    return kept
