"""From a function's tests to the judge that a search asks."""

import contextlib
from collections.abc import Iterator

from lsr.core.errors import NoTestsError
from lsr.core.protocols import Judge
from lsr.judge.confirm.runs import SharedRuns
from lsr.judge.judge import TestJudge
from lsr.judge.parallel import ParallelJudge
from lsr.judge.recorded import RecordedJudge
from lsr.judge.run.suite import Suite
from lsr.judge.select.blockers import all_waiting
from lsr.judge.select.independence import are_independent
from lsr.prompt.context import Importable
from lsr.session.control import Control
from lsr.session.session import Session
from lsr.source.names import Names

_MOST_LANES = 4


def refuse_if_untestable(suite: Suite) -> None:
    """Then no body could pass, and a search would only waste its budget."""
    relevant = suite.relevant
    name = suite.function.distinct_name
    if relevant.blockers:
        raise relevant.blockers[0]
    if relevant.cases and all(case["outcome"] == "skipped" for case in relevant.cases):
        labels = [label for case in relevant.cases for label in case.get("waits_for", ())]
        if labels:
            raise all_waiting(name, labels)
        raise NoTestsError(f"Every test of {name} is skipped or expected to fail", "enable one")


def judge_for(
    session: Session, suite: Suite, project: Importable, shared_runs: SharedRuns | None = None
) -> Judge:
    suite.warm_up()
    function = session.function
    import_lines = {name: line for name, (line, _) in project.items()}
    judge = TestJudge(
        suite,
        independent=are_independent(
            suite.runner.index, suite.relevant, suite.runner.path, function
        ),
        names=Names(function, suite.relevant.global_names, import_lines),
        shared=shared_runs.on(session.basis) if shared_runs else None,
    )
    if recording := session.resources.recording:
        return RecordedJudge(judge, session.basis, function, recording)
    return judge


@contextlib.contextmanager
def on_spare_cores(control: Control, judge: Judge, cores: int) -> Iterator[Judge]:
    # Such tests may share a file, a port or a database, and spoil one another.
    may_collide = control.settings.allow_write or control.settings.allow_network
    if may_collide or not (cores and isinstance(judge, TestJudge)):
        yield judge
        return
    lanes = control.session.resources.lanes
    for abandoned in lanes:
        abandoned.end_lanes()
    parallel = ParallelJudge(judge, min(cores, _MOST_LANES), control.interruption)
    lanes.add(parallel)
    with contextlib.closing(parallel):
        yield parallel
