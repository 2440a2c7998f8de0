"""From command-line options to settings and a target."""

import argparse
import functools
import os
from pathlib import Path
from typing import Any

from lsr.api import ABOUT, LsrError, Settings, Target, load_settings, problem_with
from lsr.cli.arguments import flag_of
from lsr.cli.terminal import say


def flags_from(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags, with their paths made absolute."""
    flags: dict[str, Any] = {}
    for name in ABOUT:
        value = getattr(options, name, None)
        if value is None:
            continue
        if problem := problem_with(name, value):
            raise LsrError(f"{flag_of(name)} must be {problem}")
        if name in ("allow_read", "allow_write"):
            value = [os.path.abspath(path) for path in value]
        flags[name] = value
    if env_file := flags.get("env_file"):
        if not os.path.isfile(env_file):
            raise LsrError(f"There is no file {env_file}", "check --env-file")
        flags["env_file"] = os.path.abspath(env_file)
    return flags


def settings_from(options: argparse.Namespace, root: Path | None) -> Settings:
    return load_settings(root, say, given=flags_from(options))


def targets_from(options: argparse.Namespace) -> list[Target]:
    flags = flags_from(options)
    say_once = functools.cache(say)
    return [
        Target.find(name, tests=options.tests, exclude=options.exclude, warn=say_once, **flags)
        for name in options.targets
    ]
