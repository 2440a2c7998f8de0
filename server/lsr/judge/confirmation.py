"""What makes a pass true: the project's whole suite, run as the user's own command would run it."""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.blame import Blame
from lsr.judge.blockers import explained
from lsr.judge.outcomes import has_failed, with_flaky
from lsr.judge.probe import startup_failure
from lsr.judge.recheck import recheck
from lsr.judge.runner import RunLimits, TestFilter
from lsr.judge.suite import ESCAPED, Suite
from lsr.source.edit import module_with
from lsr_sandbox.messages import Failure, Report, Result

# A test that was not chosen may be slow for reasons of its own: this many times `test_timeout`.
_PATIENCE = 4


def full_check(suite: Suite, program: Program | None) -> Verdict:
    """The chosen tests, and then, unless they fail, the whole suite. None is the present body."""
    verdict, flaky = recheck(suite, program)
    if verdict.failures or suite.relevant.is_given:
        return verdict
    return _Confirmation(suite, program, verdict, flaky).remembered()


def confirm(suite: Suite, program: Program) -> Verdict:
    """For a body that has passed the chosen tests, if only with its code swapped in."""
    if suite.relevant.is_given:
        return suite.check(program)
    return _Confirmation(suite, program, None, []).remembered()


class _Confirmation:
    def __init__(
        self, suite: Suite, program: Program | None, chosen: Verdict | None, flaky: Sequence[str]
    ) -> None:
        """`chosen` is the verdict of the chosen tests on a new import, if there is one yet."""
        self._suite, self._program, self._chosen, self._flaky = suite, program, chosen, flaky
        self._relevant, self._runner = suite.relevant, suite.runner
        self._settings = suite.runner.worker.settings
        self._keys = set(suite.relevant.filter.keys or ())

    def remembered(self) -> Verdict:
        function, known = self._suite.function, self._relevant.confirmed
        text = module_with(function, self._program)[0] if self._program else function.module.text
        if known and known[0] == text and not self._flaky:
            # No basis covers everything that tests use, so the chosen ones run each time.
            chosen = self._chosen or self._suite.check(self._program)
            if not chosen.failures:
                return known[1]
        verdict = self._verdict()
        self._relevant.confirmed = (text, verdict) if verdict.is_pass else None
        return verdict

    def _verdict(self) -> Verdict:
        report = self._run_whole_suite()
        results = [each for each in report["results"] if each["id"] not in self._flaky]
        own = [each for each in results if self._is_own(each)]
        others = [each for each in results if not self._is_own(each)]
        silent = [each for each in others if _reason_for_no_verdict(each)]
        self._relevant.callers |= dict.fromkeys(r["key"] for r in own if r.get("called"))
        self._relevant.hanging |= {
            each["id"]: each["message"] for each in others if each["outcome"] == "timeout"
        }
        if broken := self._broken_by_body(report):
            self._relevant.filter = self._relevant.widened(self._relevant.filter.context, broken)
            return self._suite.check(self._program)
        blame = Blame(self._suite, self._program, report)
        blame.sort(
            [each for each in own if has_failed(each) and not each.get("escaped")],
            [each for each in others if has_failed(each) and not _reason_for_no_verdict(each)],
        )
        if blame.verdict:
            return blame.verdict
        # Chosen tests that this run did not get to have had their turn already.
        ids, keys = {each["id"] for each in results}, {each["key"] for each in results}
        is_whole = len(report["results"]) == len(report["cases"]) and self._keys <= keys
        chosen = Verdict() if is_whole else self._chosen or self._suite.check(self._program)
        ids_of_cases = {case["id"] for case in report["cases"]}
        more = [
            test
            for test in chosen.tests
            if test.id not in ids
            and (test.id in ids_of_cases or test.id.partition("[")[0] not in keys)
        ]
        has_call = bool(report.get("import_callers")) or (bool(more) and not chosen.objection)
        verdict = self._suite.verdict_of(own, has_call, more)
        if flaky := [*self._flaky, *(each["id"] for each in blame.flaky)]:
            body = self._program.body if self._program else self._suite.function.body
            verdict = with_flaky(verdict, flaky, body)
        not_run = [
            *(
                NotRun(self._name(error), self._unloadable(error))
                for error in report["errors"]
                if error["path"]
            ),
            *(NotRun(each["id"], _reason_for_no_verdict(each)) for each in silent),
            *(NotRun(name, message) for name, message in self._relevant.hanging.items()),
            *(NotRun(r["id"], explained(r)) for r in blame.unrelated if r["key"] in self._keys),
            *blame.undecided,
            *verdict.not_run,
            *self._left_over(report, {*ids, *self._flaky, *(test.id for test in more)}),
        ]
        unique = {each.id: each for each in reversed(not_run)}
        return dataclasses.replace(
            verdict,
            not_run=tuple(each for each in not_run if unique[each.id] is each),
            unrelated=sum(each["id"] not in unique for each in blame.unrelated),
        )

    def _run_whole_suite(self) -> Report:
        relevant, runner, chosen = self._relevant, self._runner, self._suite.limits()
        exclude = (*relevant.exclude, *relevant.hanging)
        wanted = TestFilter(relevant.filter.files, None, relevant.filter.docstring, exclude, True)
        index, reaching = runner.index, runner.index.reaching(runner.path)
        files = index.nearest_first(index.test_files, runner.path, runner.function)
        files.sort(key=lambda path: path not in reaching)
        limits = RunLimits(
            _PATIENCE * chosen.deadline,
            dict.fromkeys(self._keys, chosen.deadline) | chosen.deadlines,
            chosen.import_timeout,
            ends=time.time() + self._settings.confirm_timeout,
            likely=(*(key for key in relevant.callers if key not in self._keys), *map(str, files)),
            hurry="now" if relevant.is_slow else "if-late",
        )
        report = runner.fresh(wanted, self._program, limits)
        relevant.is_slow = report["end"] == "out-of-time"
        return report

    def _is_own(self, result: Result) -> bool:
        if result["id"] in self._relevant.filter.exclude:
            return bool(result.get("called"))
        file = result["key"].partition("::")[0]
        return bool(result.get("called")) or not self._keys.isdisjoint((result["key"], file))

    def _broken_by_body(self, report: Report) -> list[Result]:
        """Files that do not load, and whose import the body has a part in."""
        paths = [Path(error["path"]) for error in report["errors"] if error["path"]]
        has_part = report.get("import_callers") or (self._program and self._program.imports)
        if not (paths and has_part):
            return []
        files = tuple(path for path in paths if path.is_file())
        is_same = self._program is None or self._suite.function.is_stub
        other = self._runner.list_cases(TestFilter(files), Program("return\n") if is_same else None)
        errors = {(error["path"], error["message"]) for error in other["errors"]}
        # With no real body to compare with, an error counts only if that import made a call.
        return [
            Result(id=self._name(error), key=self._name(error), path=error["path"])
            for error in report["errors"]
            if Path(error["path"]) in files and (error["path"], error["message"]) not in errors
            if not (is_same and "No module named" in error["message"])
        ]

    def _left_over(self, report: Report, done: set[str]) -> list[NotRun]:
        seconds = self._settings.confirm_timeout
        reason = (
            f"The suite was stopped after {seconds:g} s; raise `confirm_timeout` to run it all."
        )
        if report["end"] != "out-of-time":
            is_stopped = bool(report["cases"])
            why = (
                "an earlier test hung or crashed"
                if is_stopped
                else explained(startup_failure(report))
            )
            reason = f"The suite did not get there: {why}"
        if report["cases"] or report["end"] == "done":
            return [
                NotRun(case["id"], reason) for case in report["cases"] if case["id"] not in done
            ]
        names = map(self._runner.workspace.relative, self._runner.index.test_files)
        return [NotRun(name, reason) for name in names] or [NotRun(".", reason)]

    def _name(self, error: Failure) -> str:
        return self._runner.workspace.relative(Path(error["path"]))

    def _unloadable(self, error: Failure) -> str:
        unreadable = self._runner.index.problem_with(Path(error["path"]))
        is_cause = unreadable and "decoded" in unreadable.cause
        return str(unreadable) if is_cause else f"It cannot be loaded: {explained(error)}"


def _reason_for_no_verdict(result: Result) -> str:
    """For a test that has not called the function, but might have under the user's own command."""
    if result.get("escaped"):
        return ESCAPED
    is_cut_short = result["outcome"] in ("timeout", "crashed") or result.get("refusal")
    return explained(result) if is_cut_short else ""
