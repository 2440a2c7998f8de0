"""Narrows what pytest collects by itself, so that root, conftest files and order stay its own."""

from __future__ import annotations

import glob
import os
from typing import Any

import pytest

from lsr_sandbox.messages import Collect
from lsr_sandbox.runners.pytest_items import path_of
from lsr_sandbox.runners.selection import pytest_argument

_MAJOR_VERSION = int(pytest.__version__.partition(".")[0])


class FileChooser:
    def __init__(self, collect: Collect, root: str) -> None:
        self._collect = collect
        self._root = root
        self._left_out = {
            os.path.normpath(os.path.join(root, name))
            for name in (*collect["exclude"], *collect["unloadable"])
        }
        # The wanted files, and the folders that lead to them.
        self._wanted = {os.path.realpath(path) for path in collect["files"]}
        for path in (*collect["files"], *self._wanted):
            folder = os.path.dirname(path)
            while folder not in self._wanted:
                self._wanted.add(folder)
                folder = os.path.dirname(folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        config = session.config
        if "[" in self._root:
            config.args[:] = [os.curdir if each == self._root else each for each in config.args]
        for path in self._collect["extra"]:
            config.addinivalue_line("python_files", glob.escape(path))
            within = (os.path.join(os.path.abspath(each), "") for each in config.args)
            if not os.path.join(path, "").startswith(tuple(within)):
                config.args.append(pytest_argument(path, self._root))

    def _is_ignored(self, path: str) -> bool:
        if path in self._left_out:
            return True
        if self._collect["whole"]:
            return False
        return self._wanted.isdisjoint([path, os.path.realpath(path)])

    if _MAJOR_VERSION >= 7:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            """None leaves the answer to pytest and the other plugins."""
            return True if self._is_ignored(str(collection_path)) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """pytest never ignores a file that `testpaths` or the command names."""
        path = path_of(collector)
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and self._is_ignored(path):
            from _pytest.reports import CollectReport

            return CollectReport(collector.nodeid, "passed", None, [])
        return None
