"""The stubs, and what each waits for. It needs no model."""

import os
from collections.abc import Sequence
from pathlib import Path

from lsr.api.plan.jobs import Job, Texts, as_argument
from lsr.api.plan.scope import Scope
from lsr.api.resources import Resources
from lsr.api.results import Stubs, StubStatus
from lsr.api.target import Target
from lsr.core.protocols import ShouldStop


def status_of(resources: Resources, targets: Sequence[Target], should_stop: ShouldStop) -> Stubs:
    scope = Scope(Texts(resources), should_stop, only_looks=True)
    scope.add(targets, "generate")

    def described(job: Job) -> StubStatus:
        tests, root = scope.tests_of(job), job.target.root
        waiting = {
            test: tuple(_from_here(root, o) for o in others) for test, others in tests.items()
        }
        return StubStatus(
            as_argument(job.target.path, job.function),
            tuple(test for test, others in waiting.items() if not others),
            {test: others for test, others in waiting.items() if others},
        )

    stubs = (described(job) for job in scope.jobs if job.function.is_stub)
    return Stubs(tuple(stubs), tuple(scope.not_run))


def _from_here(root: Path, label: str) -> str:
    file, _, name = label.partition("::")
    return f"{Path(os.path.relpath(root / file)).as_posix()}::{name}"
