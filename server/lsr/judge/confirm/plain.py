"""Plain runs: the project's own test command, on the edited texts and with nothing instrumented."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.verdict import NotRun, Program
from lsr.judge.confirm.commands import Invocation, invocations_for, respelled
from lsr.judge.confirm.plain_results import PlainRun, read_report
from lsr.judge.run.runner import RunLimits, Runner, TestFilter, count_from_the_top
from lsr_sandbox.messages import TRIPWIRE_NAME, PlainRequest

# As a body, this shows which tests reach the function, also where it is compiled.
TRIPWIRE = Program(f"raise {TRIPWIRE_NAME}\n")
# A test of unknown length has this many times `test_timeout` before it counts as hung.
PATIENCE = 60


@dataclass(frozen=True)
class PlainLimits:
    # For the tests whose length is known, by their keys.
    deadlines: Mapping[str, float] = field(default_factory=dict)
    seconds: float = 0  # For all of it; 0 is no limit.
    # The run stops when a test with one of these keys fails.
    until_failure_of: Collection[str] = ()
    hash_seed: str = ""


def run_plainly(
    runner: Runner, wanted: TestFilter, program: Program | None, limits: PlainLimits
) -> PlainRun:
    """Each command that has some of the wanted tests, one after the other."""
    ends = time.time() + limits.seconds if limits.seconds else 0
    whole = PlainRun()
    for invocation in invocations_for(runner, wanted):
        run = _run(invocation, program, limits, ends)
        if invocation.runner is not runner:
            _adopt(run, invocation.runner, runner)
        whole.add(run)
        if run.is_stopped:
            break
    for result in whole.results:
        result["called"] = bool(result.get("called"))
    count_from_the_top(whole.results, program.body if program else runner.function.body)
    return whole


def reasons_for(run: PlainRun, runner: Runner) -> Iterator[NotRun]:
    """For the tests that never had their turn."""
    reason = "The test command ended before it; mend what ended it, or leave that out."
    if run.is_out_of_time:
        seconds = runner.worker.settings.confirm_timeout
        reason = (
            f"The suite was stopped after {seconds:g} s; raise `confirm_timeout`, or set it to 0."
        )
    return (NotRun(case["id"], reason) for case in run.unfinished)


def _run(
    invocation: Invocation, program: Program | None, limits: PlainLimits, ends: float
) -> PlainRun:
    runner = invocation.runner
    patience = PATIENCE * runner.worker.settings.test_timeout
    run_limits = RunLimits(
        patience,
        dict(limits.deadlines),
        import_timeout=patience,
        ends=ends,
        tripwire=program == TRIPWIRE,
        until="failure" if limits.until_failure_of else "",
        likely=tuple(limits.until_failure_of),
    )
    request = PlainRequest(
        kind="plain",
        runner=invocation.framework,
        hash_seed=os.environ.get("PYTHONHASHSEED", limits.hash_seed),
        collect=runner.plain_collect(invocation.tests, program),
        limits=run_limits.message(),
    )
    return read_report(runner, runner.worker.ask(request, runner.cancel))


def _adopt(run: PlainRun, neighbour: Runner, runner: Runner) -> None:
    """A sibling package's tests get ids that count from this workspace's root."""
    for result in (*run.results, *run.unfinished):
        result["id"] = respelled(result["id"], neighbour, runner)
        result["key"] = respelled(result["key"], neighbour, runner)
        # No basis covers that file, so a remembered pass has to watch it.
        run.opened.append(Path(result["path"]))
