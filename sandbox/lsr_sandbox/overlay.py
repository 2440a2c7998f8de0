"""Lays texts over files, in memory, for the import system, tracebacks and pytest."""

from __future__ import annotations

import ast
import importlib.machinery
import linecache
import runpy
import sys
import types
from typing import Any

from lsr_sandbox import stubs
from lsr_sandbox.code_cache import CodeCache
from lsr_sandbox.messages import Collect
from lsr_sandbox.plain.texts import NewFiles
from lsr_sandbox.unpatched import os
from lsr_sandbox.watch import instrument

# In older Pythons, runpy's helper takes a name first, and gives the path back with the code.
_HAS_RUN_NAME = "run_name" in vars(runpy)["_get_code_from_file"].__code__.co_varnames


class Overlay:
    def __init__(self, collect: Collect, *, swappable: bool, scratch: str) -> None:
        self._texts = collect["texts"]
        self._stubs = collect["stubs"]
        self._swappable = swappable
        self._target = collect["target"]["path"]
        self._line = collect["target"]["line"]
        self._new_files = collect["new_files"]
        self._cache = CodeCache(scratch)

    def install(self) -> None:
        stubs.install()
        if self._new_files:
            sys.meta_path.append(NewFiles(self._new_files))
        loader: Any = importlib.machinery.SourceFileLoader
        get_code = loader.get_code
        update_cache = linecache.updatecache
        to_code = loader.source_to_code
        read_script = vars(runpy)["_get_code_from_file"]

        def cached_code(instance: Any, data: Any, path: Any, *rest: Any, **more: Any) -> Any:
            if more or not isinstance(data, bytes):
                return to_code(instance, data, path, *rest, **more)
            return self._cache.get(str(path), data, lambda: to_code(instance, data, path, *rest))

        def overlaid_script(*arguments: Any) -> Any:
            path = arguments[_HAS_RUN_NAME]
            if not self.covers(path):
                return read_script(*arguments)
            return (self.compile(path), path) if _HAS_RUN_NAME else self.compile(path)

        def overlaid_code(instance: Any, name: str) -> Any:
            path = instance.get_filename(name)
            return self.compile(path) if self.covers(path) else get_code(instance, name)

        def overlaid_lines(path: str, module_globals: Any = None) -> list[str]:
            if not self.covers(path):
                return update_cache(path, module_globals)
            lines = [line + "\n" for line in self._text(path).split("\n")]
            # Without a modification time, linecache never checks the entry against the disk.
            linecache.cache[path] = (0, None, lines, path)
            return lines

        # The project may be one that pytest itself has already imported.
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
            if path and os.path.basename(path) == os.path.basename(self._target):
                self._forget_package(name, path)
        loader.get_code = overlaid_code
        loader.source_to_code = cached_code
        vars(runpy)["_get_code_from_file"] = overlaid_script
        linecache.updatecache = overlaid_lines  # type: ignore[assignment]
        if "_pytest.assertion.rewrite" in sys.modules:
            self._install_in_pytest(sys.modules["_pytest.assertion.rewrite"])

    def _forget_package(self, name: str, path: str) -> None:
        if self.covers(path):
            package = name.partition(".")[0]
            for member in [each for each in sys.modules if each.partition(".")[0] == package]:
                del sys.modules[member]

    def show_in_tracebacks(self, text: str) -> None:
        self._texts[self._target] = text
        for path in [path for path in linecache.cache if self.covers(path)]:
            del linecache.cache[path]

    def _install_in_pytest(self, rewrite: Any) -> None:
        """pytest reads and compiles test modules by itself, to rewrite their assertions."""
        read_pyc = rewrite._read_pyc
        rewrite_test = rewrite._rewrite_test

        def overlaid_pyc(path: Any, *rest: Any) -> Any:
            return None if self.covers(path) else read_pyc(path, *rest)

        def overlaid_test(path: Any, config: Any) -> Any:
            def rewritten() -> Any:
                if not self.covers(path):
                    return rewrite_test(path, config)[1]
                tree = self._parse(str(path))
                rewrite.rewrite_asserts(tree, self._text(path).encode(), str(path), config)
                return compile(tree, str(path), "exec", dont_inherit=True)

            return os.stat(path), self._cache.get(f"{path} for pytest", self._key(path), rewritten)

        rewrite._read_pyc = overlaid_pyc
        rewrite._rewrite_test = overlaid_test
        # Rewriting the installed plugins would take seconds in each new worker.
        pytest_config: Any = sys.modules["_pytest.config"].Config
        pytest_config._mark_plugins_for_rewrite = lambda *_, **__: None

    def covers(self, path: Any) -> bool:
        return os.path.realpath(path) in self._texts

    def _text(self, path: Any) -> str:
        return self._texts[os.path.realpath(path)].replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self, path: str) -> ast.Module:
        tree = ast.parse(self._text(path), path)
        if os.path.realpath(path) == self._target:
            instrument(tree, self._line, swappable=self._swappable)
        if marks := self._stubs.get(os.path.realpath(path)):
            stubs.mark(tree, dict(marks))
        return tree

    def _key(self, path: Any) -> bytes:
        if self.covers(path):
            real = os.path.realpath(path)
            marks = self._stubs.get(real), real == self._target and (self._line, self._swappable)
            return f"{marks} {self._text(path)}".encode(errors="replace")
        with open(path, "rb") as file:
            return file.read()

    def compile(self, path: str) -> types.CodeType:
        def compiled() -> types.CodeType:
            return compile(self._parse(path), path, "exec", dont_inherit=True)

        return self._cache.get(f"{path} overlaid", self._key(path), compiled)
