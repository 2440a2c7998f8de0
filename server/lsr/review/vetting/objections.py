"""What speaks against a body that passes its tests. None of it needs a model."""

from collections.abc import Iterator

from lsr.core.review import BodyWarning, WarningKind
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.prompt.excerpts import excerpts_of
from lsr.review.examples.inputs import usable
from lsr.review.examples.trials import Trials
from lsr.review.vetting.tables import may_be_a_table
from lsr.review.vetting.task import TestedCall, calls_in
from lsr.review.vetting.warnings import junk_in, unused_parameters
from lsr.review.vetting.watching import warnings_from_a_run
from lsr.source.edit import compile_error
from lsr.source.function import Function
from lsr.source.names import Names

# There is one for each kind that `junk_in` yields.
_REMEDIES: dict[WarningKind, str] = {
    "table": "if that is the task, name the values in the docstring",
    "constant": "if that is the task, say in the docstring that it always gives this value",
    "undefined": "define it, or import it",
}


def junk_objection(suite: Suite, program: Program) -> str:
    """Why a new body has failed, whatever its tests say; or ""."""
    if not _can_be_read(suite.function, program.body):
        return ""
    junk = next(_junk(suite, program), None)
    if junk is None:
        return ""
    cause = junk.message.removesuffix(".").replace("It ", "it ", 1)
    return f"{cause}; {_REMEDIES[junk.kind]}"


def warnings_for(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    function = suite.function
    if not _can_be_read(function, program.body):
        return
    if program.body == function.body:
        yield from _junk(suite, program)
    yield from unused_parameters(function, program.body)
    yield from warnings_from_a_run(suite, program)


def _can_be_read(function: Function, body: str) -> bool:
    """A body that passes may have syntax that is newer than LSR's own Python."""
    return bool(body) and not compile_error(function, body)


def _junk(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    function = suite.function
    body = program.body
    names = Names(function, suite.relevant.global_names)
    imported = {line.split()[-1] for line in program.imports}
    undefined = names.unbound_in(body) - imported
    if body != function.body:  # A fix does not answer for what was there.
        undefined -= names.unbound_in(function.body)
    calls = _tested_calls(suite, program) if may_be_a_table(body) else []
    return junk_in(function, body, undefined, calls)


def _tested_calls(suite: Suite, program: Program) -> list[TestedCall]:
    """A run also shows the calls from loops and through other code, so it is tried first."""
    seen = [
        TestedCall.of((each["literal"] for each in seed["arguments"]), seed.get("gave", ""))
        for seed in usable(Trials(suite, program).seeds())
        if not seed.get("raised")
    ]
    return seen or calls_in(suite.function.name, excerpts_of(suite))
