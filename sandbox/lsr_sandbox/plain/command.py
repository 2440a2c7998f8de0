"""Starts the project's test command, and passes on what its listener notes."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from typing import IO

from lsr_sandbox import children, variables
from lsr_sandbox.channel import send
from lsr_sandbox.messages import LISTENS, Config, PlainRequest, Report
from lsr_sandbox.plain import texts
from lsr_sandbox.selection import spelled

_POLL_SECONDS = 0.01
_LONGEST_OUTPUT = 2000
_UNITTEST_MAIN = "from lsr_sandbox.plain.for_unittest import main; main()"


def run(config: Config, request: PlainRequest, events: int) -> None:
    """In a confined child of the worker, which ends the command along with it."""
    scratch = config["scratch"]
    collect = request["collect"]
    copies = texts.lay(collect["texts"], config)
    children.hand_down(scratch, "plain.start", [config, request, copies])
    variables.begin(config)
    environment = {**os.environ, LISTENS: "1", "PYTHONHASHSEED": request["hash_seed"]}
    if not request["hash_seed"]:
        del environment["PYTHONHASHSEED"]
    if "throw-away" not in config["layers"]:
        environment["COVERAGE_FILE"] = os.path.join(scratch, "tmp", "coverage")
    notes_path = os.path.join(scratch, "notes")
    with open(notes_path, "w+b") as notes, open(os.path.join(scratch, "output"), "w+b") as output:
        process = subprocess.Popen(
            [sys.executable, *_words(config, request)],
            cwd=os.path.dirname(collect["manage"]) or config["root"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        _pass_on(notes, process, events)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _LONGEST_OUTPUT))
        last_words = output.read().decode(errors="replace")
    send(events, {"end": "done", "status": process.returncode, "last_words": last_words})


def _words(config: Config, request: PlainRequest) -> list[str]:
    collect = request["collect"]
    if request["runner"] == "unittest":
        return ["-c", _UNITTEST_MAIN]
    if request["runner"] == "django":
        return [collect["manage"], "test", "--noinput"]
    # These two only keep an unrelated failure from hiding the tests after it.
    goes_on = ["--maxfail=0", "--continue-on-collection-errors"]
    listens = ["-p", "lsr_sandbox.plain.for_pytest"]
    paths = dict.fromkeys(spelled(each, config["root"]) for each in collect["arguments"])
    return ["-m", "pytest", *config["pytest_options"], *goes_on, *listens, *paths]


def _pass_on(notes: IO[bytes], process: subprocess.Popen[bytes], events: int) -> None:
    """A file, unlike a pipe, survives a test that closes descriptors, on every system."""
    unread = b""
    has_ended = False
    while not has_ended:
        try:
            process.wait(_POLL_SECONDS)
            has_ended = True
        except subprocess.TimeoutExpired:
            pass
        *lines, unread = (unread + notes.read()).split(b"\n")
        for line in lines:
            note: Report = json.loads(line)
            send(events, note)
