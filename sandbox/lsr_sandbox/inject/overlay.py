"""Lays texts over files, in memory, for the import system, tracebacks and pytest."""

from __future__ import annotations

import ast
import importlib.machinery
import linecache
import runpy
import sys
import types
from typing import Any

from lsr_sandbox.inject import stubs
from lsr_sandbox.inject.code_cache import CodeCache
from lsr_sandbox.inject.instrument import instrument
from lsr_sandbox.inject.new_files import NewFiles
from lsr_sandbox.messages import Collect
from lsr_sandbox.unpatched import os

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
        self._forget_earlier_imports()
        self._install_in_the_loader()
        self._install_in_runpy()
        self._install_in_linecache()
        if "_pytest.assertion.rewrite" in sys.modules:
            self._install_in_pytest(sys.modules["_pytest.assertion.rewrite"])

    def covers(self, path: Any) -> bool:
        return os.path.realpath(path) in self._texts

    def compile(self, path: str) -> types.CodeType:
        def compiled() -> types.CodeType:
            return compile(self._parse(path), path, "exec", dont_inherit=True)

        return self._cache.get(f"{path} overlaid", self._key(path), compiled)

    def show_in_tracebacks(self, text: str) -> None:
        self._texts[self._target] = text
        for path in [path for path in linecache.cache if self.covers(path)]:
            del linecache.cache[path]

    def _forget_earlier_imports(self) -> None:
        """The project may be one that pytest itself has already imported."""
        file_name = os.path.basename(self._target)
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
            if path and os.path.basename(path) == file_name and self.covers(path):
                _forget_package_of(name)

    def _install_in_the_loader(self) -> None:
        loader: Any = importlib.machinery.SourceFileLoader
        get_code = loader.get_code
        to_code = loader.source_to_code

        def overlaid_code(instance: Any, name: str) -> Any:
            path = instance.get_filename(name)
            return self.compile(path) if self.covers(path) else get_code(instance, name)

        def cached_code(instance: Any, data: Any, path: Any, *rest: Any, **more: Any) -> Any:
            if more or not isinstance(data, bytes):
                return to_code(instance, data, path, *rest, **more)
            return self._cache.get(str(path), data, lambda: to_code(instance, data, path, *rest))

        loader.get_code = overlaid_code
        loader.source_to_code = cached_code

    def _install_in_runpy(self) -> None:
        read_script = vars(runpy)["_get_code_from_file"]

        def overlaid_script(*arguments: Any) -> Any:
            path = arguments[1] if _HAS_RUN_NAME else arguments[0]
            if not self.covers(path):
                return read_script(*arguments)
            code = self.compile(path)
            return (code, path) if _HAS_RUN_NAME else code

        vars(runpy)["_get_code_from_file"] = overlaid_script

    def _install_in_linecache(self) -> None:
        update_cache = linecache.updatecache

        def overlaid_lines(path: str, module_globals: Any = None) -> list[str]:
            if not self.covers(path):
                return update_cache(path, module_globals)
            lines = [line + "\n" for line in self._text(path).split("\n")]
            # Without a modification time, linecache never checks the entry against the disk.
            linecache.cache[path] = (0, None, lines, path)
            return lines

        linecache.updatecache = overlaid_lines  # type: ignore[assignment]

    def _install_in_pytest(self, rewrite: Any) -> None:
        """pytest reads and compiles test modules by itself, to rewrite their assertions."""
        read_pyc = rewrite._read_pyc
        rewrite_test = rewrite._rewrite_test

        def overlaid_pyc(path: Any, *rest: Any) -> Any:
            return None if self.covers(path) else read_pyc(path, *rest)

        def rewritten(path: Any, config: Any) -> Any:
            if not self.covers(path):
                _, code = rewrite_test(path, config)
                return code
            tree = self._parse(str(path))
            rewrite.rewrite_asserts(tree, self._text(path).encode(), str(path), config)
            return compile(tree, str(path), "exec", dont_inherit=True)

        def overlaid_test(path: Any, config: Any) -> Any:
            status = os.stat(path)
            name = f"{path} for pytest"
            return status, self._cache.get(name, self._key(path), lambda: rewritten(path, config))

        rewrite._read_pyc = overlaid_pyc
        rewrite._rewrite_test = overlaid_test
        # Rewriting the installed plugins would take seconds in each new worker.
        pytest_config: Any = sys.modules["_pytest.config"].Config
        pytest_config._mark_plugins_for_rewrite = lambda *_, **__: None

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
        """All that the file's compiled code depends on."""
        if not self.covers(path):
            with open(path, "rb") as file:
                return file.read()
        real = os.path.realpath(path)
        instrumented = (self._line, self._swappable) if real == self._target else None
        key = f"{self._stubs.get(real)} {instrumented} {self._text(path)}"
        return key.encode(errors="replace")


def _forget_package_of(module: str) -> None:
    package, _, _ = module.partition(".")
    for name in list(sys.modules):
        if name == package or name.startswith(f"{package}."):
            del sys.modules[name]
