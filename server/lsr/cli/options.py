"""From command-line options to settings and a job."""

import argparse
import dataclasses
import os
import re
from pathlib import Path
from typing import Any

from lsr.actions.job import Job
from lsr.cli.report import say
from lsr.core.errors import LsrError
from lsr.core.settings import Settings, load_settings, problem_with
from lsr.testing.workspace import find_root, id_from_root


def flags_from(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags."""
    given = {
        field.name: getattr(options, field.name, None) for field in dataclasses.fields(Settings)
    }
    flags = {name: value for name, value in given.items() if value is not None}
    for name, value in flags.items():
        if problem := problem_with(name, value):
            raise LsrError(f"--{name.replace('_', '-')} must be {problem}.")
    return flags


def settings_from(options: argparse.Namespace, root: Path | None) -> Settings:
    settings = load_settings(root, say)
    for name, value in flags_from(options).items():
        if name in ("allow_read", "allow_write"):
            value = [os.path.abspath(path) for path in value]
        if isinstance(value, list):
            value = (*getattr(settings, name), *value)
        settings = dataclasses.replace(settings, **{name: value})
    return settings


def job_from(options: argparse.Namespace) -> Job:
    target = re.fullmatch(r"(.+?)::(.+)|(.+):(\d+)", options.target)
    if not target:
        raise LsrError(f"{options.target} names no function; write PATH::NAME or PATH:LINE.")
    path = Path(target[1] or target[3]).expanduser().resolve()
    if not path.is_file():
        raise LsrError(f"{target[1] or target[3]} is not a file; check the path.")
    root = find_root(path, Path.cwd().resolve())
    for test in options.tests:
        # Tests beside the project, not in it, widen the workspace to hold both.
        given = Path(test.partition("::")[0]).resolve()
        if given.exists() and not given.is_relative_to(root):
            root = Path(os.path.commonpath([root, given]))
    return Job(
        path,
        target[2].replace("::", ".") if target[2] else int(target[4]),
        root,
        settings_from(options, root),
        tuple(_from_root(test, root) for test in options.tests),
        tuple(_from_root(test, root) for test in options.exclude),
    )


def _from_root(test: str, root: Path) -> str:
    """A path counts from the current directory; an id copied from a result, from the root."""

    def locate(name: str) -> Path:
        path = Path(name) if Path(name).exists() else root / name
        if not path.exists():
            raise LsrError(f"The tests at {name} do not exist; check the path.")
        return path.resolve()

    return id_from_root(test, root, locate)
