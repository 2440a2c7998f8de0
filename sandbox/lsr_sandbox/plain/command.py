"""Starts the project's test command, and passes on what its listener notes."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from typing import IO

from lsr_sandbox.channel import send
from lsr_sandbox.confine import throwaway
from lsr_sandbox.messages import Config, Event, PlainRequest
from lsr_sandbox.plain import start
from lsr_sandbox.runners.selection import pytest_arguments

_POLL_SECONDS = 0.01
_LONGEST_OUTPUT = 2000
_UNITTEST_MAIN = "from lsr_sandbox.plain.for_unittest import main; main()"


def run(config: Config, request: PlainRequest, events: int) -> None:
    """In a confined child of the worker, which ends the command along with it."""
    start.prepare(config, request)
    output_path = os.path.join(config["scratch"], "output")
    with open(start.notes_path(config), "w+b") as notes, open(output_path, "w+b") as output:
        process = subprocess.Popen(
            [sys.executable, *_words(config, request)],
            cwd=os.path.dirname(request["collect"]["manage"]) or config["root"],
            env=_environment(config, request),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        _pass_on(notes, process, events)
        last_words = _end_of(output)
    send(events, {"kind": "command-exited", "status": process.returncode, "last_words": last_words})


def _words(config: Config, request: PlainRequest) -> list[str]:
    collect = request["collect"]
    if request["runner"] == "unittest":
        return ["-c", _UNITTEST_MAIN]
    if request["runner"] == "django":
        return [collect["manage"], "test", "--noinput"]
    # These two only keep an unrelated failure from hiding the tests after it.
    goes_on = ["--maxfail=0", "--continue-on-collection-errors"]
    listens = ["-p", "lsr_sandbox.plain.for_pytest"]
    paths = pytest_arguments(collect, config["root"])
    return ["-m", "pytest", *config["pytest_options"], *goes_on, *listens, *paths]


def _environment(config: Config, request: PlainRequest) -> dict[str, str]:
    environment = {**os.environ, start.LISTENS: "1", "PYTHONHASHSEED": request["hash_seed"]}
    if not request["hash_seed"]:
        del environment["PYTHONHASHSEED"]
    if not throwaway.is_active(config):
        environment["COVERAGE_FILE"] = os.path.join(config["scratch"], "tmp", "coverage")
    return environment


def _pass_on(notes: IO[bytes], process: subprocess.Popen[bytes], events: int) -> None:
    """A file, unlike a pipe, survives a test that closes descriptors, on every system."""
    half_line = b""
    has_ended = False
    while not has_ended:
        time.sleep(_POLL_SECONDS)
        has_ended = process.poll() is not None
        *lines, half_line = (half_line + notes.read()).split(b"\n")
        for line in lines:
            event: Event = json.loads(line)
            send(events, event)


def _end_of(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - _LONGEST_OUTPUT))
    return output.read().decode(errors="replace")
