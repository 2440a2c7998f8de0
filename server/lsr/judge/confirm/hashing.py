"""Whether a body's result may follow the order of a set, which differs from one run to the next."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from lsr.core.verdict import Program
from lsr.judge.confirm.ordering import (
    A_SET,
    Bindings,
    bindings_in,
    sources_of_function,
    sources_passed_by,
    words_it_may_bind,
)
from lsr.source.function import Def, Function
from lsr.source.text import parse
from lsr.workspace.index import Index
from lsr.workspace.outline import names_in

# Reading more files would take longer than trying other hash seeds.
_MOST_FILES = 100


def may_follow_hashes(
    index: Index, function: Function, program: Program, tests: Iterable[Def] = ()
) -> bool:
    """False only if no name leads from the body or its arguments to a set, or to a library."""
    text = "\n".join([*program.imports, program.body])
    try:
        names = sources_of_function(function.node.args, parse(text).body)
    except SyntaxError:  # Newer than LSR's own Python.
        return True
    for caller in (*tests, *_callers_of(index, function)):
        names |= sources_passed_by(caller)
    return _Trail(index, bindings_in(text)).leads_to_a_set(names)


def _callers_of(index: Index, function: Function) -> Iterator[Def]:
    for path in filter(index.is_code, index.sources_mentioning(function.name)):
        module = index.workspace.module(path)
        for other in module.functions if module else ():
            if other.qualname != function.qualname and function.name in names_in(other.node):
                yield other.node


class _Trail:
    """Follows names to whatever the body or any file of the workspace binds to them."""

    def __init__(self, index: Index, of_the_body: Bindings) -> None:
        self._index = index
        self._of_the_body = of_the_body
        self._files_read: set[Path] = set()

    def leads_to_a_set(self, names: set[str]) -> bool:
        seen: set[str] = set()
        while fresh := names - seen:
            if A_SET in fresh:
                return True
            seen |= fresh
            names = {source for name in fresh for source in self._sources_of(name)}
        return False

    def _sources_of(self, name: str) -> Iterator[str]:
        yield from self._of_the_body.sources.get(name, ())
        if self._is_a_library(self._of_the_body.packages.get(name)):
            yield A_SET
        for path in self._files_by_word.get(name, ()):
            self._files_read.add(path)
            if len(self._files_read) > _MOST_FILES:
                yield A_SET
                return
            bindings = self._index.workspace.derived(path, bindings_in)
            if bindings is None:  # It cannot be read here, so it may bind anything.
                yield A_SET
                return
            yield from bindings.sources.get(name, ())
            # Test code imports pytest and its like, which give the function no arguments.
            if self._index.is_code(path) and self._is_a_library(bindings.packages.get(name)):
                yield A_SET

    def _is_a_library(self, package: str | None) -> bool:
        """Its code is not read, so whatever it gives may be a set."""
        if package is None or package in sys.stdlib_module_names:
            return False
        return package not in self._own_packages

    @cached_property
    def _own_packages(self) -> set[str]:
        """With each folder, since a namespace package has no file of its own."""
        root = self._index.workspace.root
        files = (path.relative_to(root.parent).with_suffix("") for path in self._index.sources)
        return {part for file in files for part in file.parts}

    @cached_property
    def _files_by_word(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in self._index.sources:
            for word in self._index.workspace.derived(path, words_it_may_bind) or ():
                files[word].append(path)
        return files
