"""From command-line options to settings and a target."""

import argparse
import functools
import os
from pathlib import Path
from typing import Any

from lsr.api import ABOUT, LsrError, Settings, Target, load_settings, problem_with
from lsr.cli.report import say


def flags_from(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags."""
    flags = {name: value for name in ABOUT if (value := getattr(options, name, None)) is not None}
    for name, value in flags.items():
        if problem := problem_with(name, value):
            raise LsrError(f"--{name.replace('_', '-')} must be {problem}")
        if name in ("allow_read", "allow_write"):
            flags[name] = [os.path.abspath(path) for path in value]
    if env_file := flags.get("env_file"):
        if not os.path.isfile(env_file):
            raise LsrError(f"There is no file {env_file}", "check --env-file")
        flags["env_file"] = os.path.abspath(env_file)
    return flags


def settings_from(options: argparse.Namespace, root: Path | None) -> Settings:
    return load_settings(root, say, given=flags_from(options))


def targets_from(options: argparse.Namespace) -> list[Target]:
    flags = flags_from(options)
    warn = functools.cache(say)
    return [
        Target.find(name, tests=options.tests, exclude=options.exclude, warn=warn, **flags)
        for name in options.targets
    ]
