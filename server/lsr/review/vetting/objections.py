"""What speaks against a body that passes its tests. None of it needs a model."""

import dataclasses
import time
from collections.abc import Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.prompt.excerpts import excerpts_of
from lsr.review.examples.trials import Trials
from lsr.review.vetting.tables import may_be_a_table
from lsr.review.vetting.task import TestedCall, calls_in
from lsr.review.vetting.warnings import junk_in, unrun_lines, unused_parameters
from lsr.source.edit import compile_error
from lsr.source.names import Names
from lsr_sandbox.messages import CaseRecord

# Tests that take longer are not watched line by line.
_SECONDS = 2.0
_IMPORT_SECONDS = 10.0
_REMEDIES = {
    "table": "if that is the task, name the values in the docstring",
    "constant": "if that is the task, say in the docstring that it always gives this value",
    "undefined": "define it, or import it",
}


def junk_objection(suite: Suite, program: Program) -> str:
    """Why a new body has failed, whatever its tests say; or ""."""
    for each in _junk(suite, program):
        cause = each.message.removesuffix(".").replace("It ", "it ", 1)
        return f"{cause}; {_REMEDIES[each.kind]}"
    return ""


def warnings_for(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    function = suite.function
    body = program.body
    if not body or compile_error(function, body):  # Its syntax is newer than LSR's own Python.
        return
    if body == function.body:
        yield from _junk(suite, program)
    yield from unused_parameters(function, body)
    ends = time.time() + _SECONDS + _IMPORT_SECONDS * (not suite.is_fast)
    limits = dataclasses.replace(suite.limits(), restarts=0, observe="lines", ends=ends)
    report = suite.run(program, limits)
    callers = [result for result in report["results"] if result.get("called")]
    for result in filter(_skipped_itself, callers):
        yield BodyWarning("skip", 1, f"{result['id']} skips itself after it has called this body.")
    saw_all = report["end"] == "done" and not suite.relevant.called_at_import
    saw_all &= {*suite.relevant.callers} <= {result["key"] for result in callers}
    if saw_all and callers and all("lines" in r and r["outcome"] != "failed" for r in callers):
        yield from unrun_lines(body, {line for result in callers for line in result["lines"]})


def _junk(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    function = suite.function
    body = program.body
    if not body or compile_error(function, body):
        return
    names = Names(function, suite.relevant.global_names)
    undefined = names.unbound_in(body) - {line.split()[-1] for line in program.imports}
    if body != function.body:  # A fix does not answer for what was there.
        undefined -= names.unbound_in(function.body)
    calls = _tested_calls(suite, program) if may_be_a_table(body) else []
    yield from junk_in(function, body, undefined, calls)


def _tested_calls(suite: Suite, program: Program) -> list[TestedCall]:
    """As a run shows them, also from loops and through other code. Else as the source does."""
    made = [
        TestedCall.of((each["literal"] for each in seed["arguments"]), seed.get("gave", ""))
        for seed in Trials(suite, program).seeds()[0]
        if not seed.get("raised")
    ]
    return made or calls_in(suite.function.name, excerpts_of(suite))


def _skipped_itself(result: CaseRecord) -> bool:
    is_excused = result.get("waits_for") or "xfail" in result or "cannot run" in result["message"]
    return result["outcome"] == "skipped" and not is_excused
