"""The watched run: an instrumented one, to count the function's tests and explain failures."""

import contextlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.verdict import Program
from lsr.judge.confirm.plain_results import PlainRun
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import SLOWER, Suite
from lsr_sandbox.messages import CaseRecord, Report


def can_watch_beside(suite: Suite) -> bool:
    """A small suite is quicker in the same sandbox, and tests that reach outside may collide."""
    settings = suite.runner.worker.settings
    may_collide = settings.allow_write or settings.allow_network
    return not (suite.relevant.has_seen_all or may_collide) and (os.cpu_count() or 1) > 1


@contextlib.contextmanager
def watching_beside(suite: Suite, program: Program | None) -> Iterator[Future[Report]]:
    """The whole suite, in another sandbox."""
    cancel = Cancel()
    twin = suite.twin(cancel)
    with contextlib.closing(twin.runner.worker), ThreadPoolExecutor(1, "lsr-watch") as thread:
        try:
            yield thread.submit(twin.runner.fresh, suite.everything, program, _limits(suite))
        finally:
            cancel.set()


def watch_afterwards(suite: Suite, program: Program | None, plain: PlainRun) -> Report:
    """Of a large suite, only the chosen tests' files and those that are not all green."""
    wanted = suite.everything
    if not suite.relevant.has_seen_all:
        troubled = {Path(each["path"]) for each in plain.results if each["outcome"] != "passed"}
        files = {*suite.relevant.filter.files, *filter(Path.is_file, troubled)}
        wanted = replace(wanted, files=tuple(sorted(files)), whole=False)
        is_the_present_body = program is None or program.body == suite.function.body
        if suite.relevant.has_all_callers and is_the_present_body:
            keys = (each["key"] for each in plain.results if each["outcome"] != "passed")
            wanted = replace(wanted, keys=(*(suite.relevant.filter.keys or ()), *keys))
    hung = (each["id"] for each in plain.results if each["outcome"] == "timeout" and each["called"])
    wanted = replace(wanted, exclude=(*wanted.exclude, *hung))
    return suite.runner.fresh(wanted, program, _limits(suite))


def hung_callers(watched: Report) -> list[CaseRecord]:
    hung = (each for each in watched["results"] if each["outcome"] == "timeout")
    return [each for each in hung if each.get("called")]


def _limits(suite: Suite) -> RunLimits:
    chosen = suite.limits()
    settings = suite.runner.worker.settings
    ends = time.time() + settings.confirm_seconds
    return RunLimits(SLOWER * chosen.deadline, chosen.deadlines, chosen.import_timeout, ends=ends)
