"""Lays texts over files, in memory, for the import system, tracebacks and pytest."""

from __future__ import annotations

import ast
import importlib.machinery
import linecache
import os
import sys
import types
from typing import Any

from lsr_sandbox.candidate import instrument
from lsr_sandbox.messages import Target


class Overlay:
    def __init__(self, texts: dict[str, str], target: Target, swappable: bool) -> None:
        self._texts, self._swappable = texts, swappable
        self._target, self._line = target["path"], target["line"]

    def install(self) -> None:
        loader: Any = importlib.machinery.SourceFileLoader
        get_code, update_cache = loader.get_code, linecache.updatecache

        def overlaid_code(instance: Any, name: str) -> Any:
            path = instance.get_filename(name)
            return self._compile(path) if self._covers(path) else get_code(instance, name)

        def overlaid_lines(path: str, module_globals: Any = None) -> list[str]:
            if not self._covers(path):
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
        linecache.updatecache = overlaid_lines  # type: ignore[assignment]
        if "_pytest.assertion.rewrite" in sys.modules:
            self._install_in_pytest(sys.modules["_pytest.assertion.rewrite"])

    def _forget_package(self, name: str, path: str) -> None:
        if self._covers(path):
            package = name.partition(".")[0]
            for member in [each for each in sys.modules if each.partition(".")[0] == package]:
                del sys.modules[member]

    def show_in_tracebacks(self, text: str) -> None:
        self._texts[self._target] = text
        for path in [path for path in linecache.cache if self._covers(path)]:
            del linecache.cache[path]

    def _install_in_pytest(self, rewrite: Any) -> None:
        """pytest reads and compiles test modules by itself, to rewrite their assertions."""
        read_pyc, rewrite_test = rewrite._read_pyc, rewrite._rewrite_test

        def overlaid_pyc(path: Any, *rest: Any) -> Any:
            return None if self._covers(path) else read_pyc(path, *rest)

        def overlaid_test(path: Any, config: Any) -> Any:
            if not self._covers(path):
                return rewrite_test(path, config)
            tree = self._parse(str(path))
            rewrite.rewrite_asserts(tree, self._text(path).encode(), str(path), config)
            return os.stat(path), compile(tree, str(path), "exec", dont_inherit=True)

        rewrite._read_pyc, rewrite._rewrite_test = overlaid_pyc, overlaid_test
        # Nothing can be cached here, and rewriting the installed plugins each time takes seconds.
        pytest_config: Any = sys.modules["_pytest.config"].Config
        pytest_config._mark_plugins_for_rewrite = lambda *_, **__: None

    def _covers(self, path: Any) -> bool:
        return os.path.realpath(path) in self._texts

    def _text(self, path: Any) -> str:
        return self._texts[os.path.realpath(path)].replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self, path: str) -> ast.Module:
        tree = ast.parse(self._text(path), path)
        if os.path.realpath(path) == self._target:
            instrument(tree, self._line, self._swappable)
        return tree

    def _compile(self, path: str) -> types.CodeType:
        return compile(self._parse(path), path, "exec", dont_inherit=True)
