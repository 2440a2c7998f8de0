"""Asks pytest which root and configuration it would use here. No workspace code runs for it."""

from __future__ import annotations

import importlib
import inspect
import os
from pathlib import Path

from lsr_sandbox.messages import Config

_CONFIGURATION = "pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg"


def settle(config: Config) -> None:
    """Before confinement: lets sessions read what pytest needs from above the workspace."""
    root = Path(config["root"])
    above = (folder / name for folder in root.parents for name in _CONFIGURATION.split())
    config["read"] += [str(path) for path in above if os.path.isfile(path)]
    rootdir = _ask(root)
    if rootdir.is_relative_to(config["outermost"]):
        config["read"].append(str(rootdir))
    else:  # A stray file in the home folder must not open all of it to the tests.
        config["pytest_options"] = [f"--rootdir={root}", f"--confcutdir={root}"]


def _ask(root: Path) -> Path:
    determine = importlib.import_module("_pytest.config.findpaths").determine_setup
    known = {"args": [], "invocation_dir": root}  # Its other parameters vary with the version.
    try:
        arguments = {name: known.get(name) for name in inspect.signature(determine).parameters}
        rootdir, *_ = determine(**arguments)
        return Path(rootdir)
    except BaseException:  # noqa: BLE001 - the session's pytest will say what is wrong with the file
        return root
