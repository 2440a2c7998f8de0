"""A file's functions as plain data, for front ends. Nothing here runs workspace code."""

from dataclasses import dataclass
from typing import BinaryIO

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.source.edit import compiling_start, edits_for
from lsr.source.function import Function, Module
from lsr.source.text import Edit
from lsr.workspace.files import LARGEST_SOURCE, refuse_if_large


@dataclass(frozen=True)
class Definition:
    """Where a function stands. Lines count from 1."""

    name: str  # Dotted, for a method or a nested function.
    first_line: int  # That of its first decorator, if it has any.
    def_line: int
    last_line: int
    is_stub: bool

    def spans(self, line: int) -> bool:
        return self.first_line <= line <= self.last_line


@dataclass(frozen=True)
class FunctionText(Definition):
    """A definition with its text, which takes too long to find for every function of a file."""

    namesakes_above: int
    heading: str  # The decorators, the signature and the docstring.
    whole: str
    body: str  # The statements, unindented.


def definition_of(function: Function) -> Definition:
    return Definition(
        name=function.qualname,
        first_line=function.first_line,
        def_line=function.node.lineno,
        last_line=function.last_line,
        is_stub=function.is_stub,
    )


def text_of(function: Function) -> FunctionText:
    module = function.module
    start = module.index.starts[function.first_line - 1]
    body_start, end = function.span
    return FunctionText(
        **vars(definition_of(function)),
        namesakes_above=function.namesakes.index(function),
        heading=module.text[start:body_start],
        whole=module.text[start:end],
        body=function.body,
    )


def parsed(text: str, name: str) -> Module | None:
    """None if the text is too large or does not parse."""
    try:
        refuse_if_large(name, len(text))
        return Module(text, name)
    except LsrError:
        return None


def stubs_in(module: Module) -> list[Function]:
    return [function for function in module.functions if function.is_stub]


def has_several_stubs(module: Module) -> bool:
    stubs = (function for function in module.functions if function.is_stub)
    next(stubs, None)
    return next(stubs, None) is not None


def definition_at(module: Module, line: int) -> Definition | None:
    try:
        return definition_of(module.at_line(line))
    except LsrError:
        return None


def locator_at(module: Module, line: int) -> str | int:
    """The function's name if that is clear, since the line may move before it is used."""
    try:
        name = module.at_line(line).qualname
        return module.named(name).qualname
    except LsrError:
        return line


def edits_to_show(module: Module, text: FunctionText, program: Program) -> list[Edit]:
    """For as much of the body as compiles, and then for its imports."""
    function = module.by_name[text.name][text.namesakes_above]
    body = compiling_start(function, program.body)
    if not body or body == function.body:
        return []
    return edits_for(function, Program(body, program.imports))


def read_body(stream: BinaryIO) -> bytes:
    data = stream.read(LARGEST_SOURCE + 1)  # It may be a pipe that never ends.
    refuse_if_large("The body", len(data))
    return data
