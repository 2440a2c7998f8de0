"""Checking the present bodies of several functions, with one run of the project's command."""

from collections.abc import Iterator, Sequence

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.verdict import Verdict
from lsr.judge.confirm.runs import SharedRuns
from lsr.plan.results import FunctionCheck
from lsr.plan.written import written_in
from lsr.session.checking import check
from lsr.session.resources import Resources
from lsr.session.results import Check
from lsr.session.target import Target


def check_all(
    resources: Resources,
    targets: Sequence[Target],
    since: str | None,
    cancel: Cancel,
    *,
    examples: bool,
) -> Iterator[FunctionCheck]:
    shared = SharedRuns()
    for written in written_in(targets, resources.buffers, since, cancel):
        cancel.raise_if_set()
        try:
            if written.error:
                raise written.error
            result = check(
                resources,
                written.target,
                None,
                cancel,
                write=False,
                examples=examples,
                shared=shared,
                callers=written.callers,
            )
        except LsrError as error:
            failure = Check(Verdict(), str(error), error.code)
            is_untested = error.code == "no-tests"
            yield FunctionCheck(written.argument, "no-tests" if is_untested else "error", failure)
        else:
            yield FunctionCheck(written.argument, result.verdict.status, result)
