"""The stubs, and what each waits for. It needs no model."""

import functools
from collections.abc import Sequence
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.ids import FunctionLabel
from lsr.plan.jobs import Job
from lsr.plan.results import Stubs, StubStatus
from lsr.plan.scope import Scope
from lsr.plan.texts import Texts
from lsr.session.resources import Resources
from lsr.session.target import Target, argument_for
from lsr.workspace.files import Workspace


def status_of(resources: Resources, targets: Sequence[Target], cancel: Cancel) -> Stubs:
    scope = Scope(Texts(resources), cancel, only_looks=True)
    scope.add(targets, "generate")

    @functools.cache
    def arguments_in(root: Path, path: Path) -> dict[str, str]:
        module = Workspace(root, resources.buffers).module(path)
        functions = module.functions if module else []
        return {each.distinct_name: argument_for(path, each) for each in functions}

    def as_argument(root: Path, label: FunctionLabel) -> str:
        """The label itself, if its function has been edited away meanwhile."""
        return arguments_in(root, root / label.file).get(label.name, label)

    def described(job: Job) -> StubStatus:
        tests = scope.tests_of(job)
        waiting = {
            test: tuple(as_argument(job.target.root, FunctionLabel(other)) for other in others)
            for test, others in tests.items()
        }
        return StubStatus(
            job.argument,
            tuple(test for test, others in waiting.items() if not others),
            {test: others for test, others in waiting.items() if others},
        )

    stubs = (described(job) for job in scope.jobs if job.function.is_stub)
    return Stubs(tuple(stubs), tuple(scope.not_run))
