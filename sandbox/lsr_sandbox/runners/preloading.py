"""Imports once, in the worker, what each session would otherwise import again."""

from __future__ import annotations

import contextlib
import importlib

_FOR_ANY_RUNNER = ["multiprocessing.connection"]
# pytest imports the first three only when it starts.
_FOR_PYTEST = [
    "_pytest._argcomplete",
    "faulthandler",
    "readline",
    "lsr_sandbox.runners.pytest_runner",
]


def preload() -> str:
    """Returns pytest's version, or "" if it is not installed."""
    _import_if_present(_FOR_ANY_RUNNER)
    try:
        version = str(importlib.import_module("pytest").__version__)
    except ImportError:
        return ""
    plugins = getattr(importlib.import_module("_pytest.config"), "default_plugins", ())
    _import_if_present([f"_pytest.{plugin}" for plugin in plugins])
    _import_if_present(_FOR_PYTEST)
    return version


def _import_if_present(names: list[str]) -> None:
    for name in names:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
