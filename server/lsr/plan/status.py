"""The stubs, and what each waits for. It needs no model."""

from collections.abc import Sequence
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.ids import FunctionLabel
from lsr.plan.jobs import Job
from lsr.plan.results import Stubs, StubStatus
from lsr.plan.scope import Scope
from lsr.plan.texts import Texts
from lsr.session.resources import Resources
from lsr.session.target import Target
from lsr.workspace.saving import from_here


def status_of(resources: Resources, targets: Sequence[Target], cancel: Cancel) -> Stubs:
    scope = Scope(Texts(resources), cancel, only_looks=True)
    scope.add(targets, "generate")

    def described(job: Job) -> StubStatus:
        tests = scope.tests_of(job)
        root = job.target.root
        waiting = {
            test: tuple(_as_argument(root, FunctionLabel(other)) for other in others)
            for test, others in tests.items()
        }
        return StubStatus(
            job.argument,
            tuple(test for test, others in waiting.items() if not others),
            {test: others for test, others in waiting.items() if others},
        )

    stubs = (described(job) for job in scope.jobs if job.function.is_stub)
    return Stubs(tuple(stubs), tuple(scope.not_run))


def _as_argument(root: Path, label: FunctionLabel) -> str:
    return f"{from_here(root / label.file)}::{label.qualname}"
