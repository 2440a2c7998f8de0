"""The errors with which choosing tests ends when it cannot go on."""

from collections.abc import Iterable
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.judge.select.blockers import blocker
from lsr.judge.select.probe import Probe


def refuse_broken(probe: Probe, files: Iterable[Path]) -> None:
    """Raises for the first of these files, which the probe could not load."""
    path = next(iter(files), None)
    if path is None:
        return
    runner = probe.runner
    if unreadable := runner.index.decoding_error(path):
        raise LsrError(unreadable.cause, f"{unreadable.remedy}, or leave it out", "blocked-test")
    what = f"{runner.workspace.relative(path)} cannot be loaded"
    raise blocker(what, probe.errors[path], runner.worker.python)


def refuse_other_copy(probe: Probe) -> None:
    if probe.other_copy and not probe.has_seen_a_call:
        raise LsrError(
            f"The tests import {probe.other_copy}, not {probe.runner.path}",
            "install the project in editable mode (pip install -e .)",
        )


def lateness(probe: Probe, what: str) -> LsrError:
    seconds = probe.runner.worker.settings.discovery_timeout
    return LsrError(
        f"{what}: looking for tests stopped after {seconds:g} s",
        "raise `discovery_timeout`, or name the right tests",
        "slow-discovery",
    )
