"""The warnings about a body that passes. They need no model."""

import dataclasses
import time
from collections.abc import Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import Program
from lsr.judge.excerpts import excerpts_of
from lsr.judge.live import names_for
from lsr.judge.suite import Suite
from lsr.source.edit import compile_error
from lsr.source.warnings import read_warnings, unrun_lines
from lsr_sandbox.messages import Result

# Tests that take longer are not watched line by line.
_SECONDS, _IMPORT_SECONDS = 2.0, 10.0


def warnings_for(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    function, body = suite.function, program.body
    if not body or compile_error(function, body):  # Its syntax is newer than LSR's own Python.
        return
    undefined = names_for(function, suite.relevant.names, {}).unbound_in(body)
    undefined -= {line.split()[-1] for line in program.imports}
    yield from read_warnings(function, body, undefined, excerpts_of(suite))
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


def _skipped_itself(result: Result) -> bool:
    is_excused = result.get("waits_for") or "xfail" in result or "cannot run" in result["message"]
    return result["outcome"] == "skipped" and not is_excused
