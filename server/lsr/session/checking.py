"""Checking one given body, with no search and no model: test, screen, confirm, and write."""

import dataclasses
import functools
from collections.abc import Sequence

from lsr.core.cancel import Cancel
from lsr.core.errors import Code, LsrError
from lsr.core.ids import is_within
from lsr.core.protocols import Notify
from lsr.core.review import Question, Review, warned
from lsr.core.verdict import Program, Verdict
from lsr.judge.basis import Basis
from lsr.judge.confirm.agreeing import full_check
from lsr.judge.confirm.runs import SharedRuns
from lsr.judge.run.suite import Suite
from lsr.prompt.gathering import importable_for
from lsr.review.formatting.polish import Polish
from lsr.review.reviewing import review_of
from lsr.review.vetting.objections import junk_objection
from lsr.review.vetting.old_body import OldBody
from lsr.session.resources import Resources
from lsr.session.results import Check
from lsr.session.session import REPLACES
from lsr.session.target import Target, basis_of, function_of
from lsr.source.edit import edits_for, refuse_whole_definition
from lsr.source.imports import missing_imports
from lsr.source.lines import reindent
from lsr.source.text import with_unix_newlines
from lsr.workspace.saving import Change, write_all


def check(
    resources: Resources,
    target: Target,
    body: str | Program | None,
    cancel: Cancel,
    *,
    write: bool,
    examples: bool,
    shared: SharedRuns | None = None,
    callers: Sequence[str] = (),
) -> Check:
    """Without a body, of the present one. `callers` are its tests, if a run has shown them."""
    with resources.check_turn:
        if body is not None:
            text = body if isinstance(body, str) else body.body
            refuse_whole_definition(function_of(target, resources.buffers), text)
        basis = basis_of(target, resources.buffers)
        suite = suite_for(resources, target, cancel, callers)
        program = _with_imports(suite, body) if isinstance(body, str) else body
        screen = functools.partial(_objection_to, OldBody(suite))
        verdict = full_check(suite, program, screen, shared.on(basis) if shared else None)
        message, code = _worded(suite, verdict)
        result = Check(verdict, message, code, program.imports if program else ())
        if not verdict.is_pass:
            return result
        tested = program or Program(suite.function.body)
        result = _with_warnings(result, suite, tested, resources.notify, is_to_be_written=write)
        if examples:
            result = dataclasses.replace(result, review=_review_of(suite, tested))
    if not write or tested.body == suite.function.body:
        return result
    _refuse_if_changed(target, basis, resources)
    cancel.raise_if_set()
    edits = edits_for(suite.function, tested)
    write_all([Change(target.path, suite.function.module.original, edits)])
    return dataclasses.replace(result, is_written=True)


def tests_of(resources: Resources, target: Target, cancel: Cancel) -> list[str]:
    with resources.check_turn:
        relevant = suite_for(resources, target, cancel).relevant
    keys = dict.fromkeys([*(relevant.filter.keys or ()), *relevant.callers])
    return [key for key in keys if not is_within(key, target.exclude)]


def suite_for(
    resources: Resources, target: Target, cancel: Cancel, callers: Sequence[str] = ()
) -> Suite:
    """The function's tests on the files as they are now, in the sandbox that checks use."""
    basis = basis_of(target, resources.buffers)
    function = function_of(target, basis.version.unsaved)
    return resources.check_suites.prepare(basis, function, cancel, callers).suite


def _review_of(suite: Suite, program: Program) -> Review:
    rows, note = review_of(suite, program)
    examples = tuple(row.example for row in rows)
    return Review(examples, note, tuple(map(Question, examples)))


def _with_imports(suite: Suite, body: str) -> Program:
    body = reindent(with_unix_newlines(body))
    import_lines = {name: line for name, (line, _) in importable_for(suite).items()}
    return Program(body, missing_imports(suite.function, body, import_lines))


def _objection_to(old: OldBody, program: Program) -> str:
    """Why a body that passes the chosen tests has failed all the same, or ""."""
    function = old.suite.function
    if program.body == function.body:
        return ""
    if objection := junk_objection(old.suite, program):
        return objection
    return "" if function.is_stub else old.lost_example(program)


def _worded(suite: Suite, verdict: Verdict) -> tuple[str, Code | None]:
    message = f"{suite.function.distinct_name} {verdict.summary()}"
    if verdict.confinement:
        return f"{message}: {verdict.confinement}", None
    if suite.relevant.blockers and (verdict.failures or verdict.gaps):
        blocker = suite.relevant.blockers[0]
        return f"{message}: {blocker}", blocker.code
    idle = "".join(f" No test is named {name}." for name in suite.relevant.idle_exclusions)
    return f"{message}.{verdict.qualifications()}{idle}", None


def _with_warnings(
    result: Check, suite: Suite, program: Program, notify: Notify, *, is_to_be_written: bool
) -> Check:
    warnings = Polish(suite, notify).warnings(program)
    replaces_a_body = not suite.function.is_stub and program.body != suite.function.body
    if is_to_be_written and replaces_a_body and suite.check(None).is_pass:
        warnings += (REPLACES,)
    return dataclasses.replace(result, message=result.message + warned(warnings), warnings=warnings)


def _refuse_if_changed(target: Target, basis: Basis, resources: Resources) -> None:
    if basis_of(target, resources.buffers) != basis:
        raise LsrError(
            f"The workspace changed meanwhile, so {target.path} was left alone", "run again"
        )
