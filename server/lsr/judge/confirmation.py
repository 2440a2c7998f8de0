"""What makes a pass true: the project's whole suite, run as the user's own command would run it."""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.blame import Blame, other_body
from lsr.judge.blockers import explained
from lsr.judge.findings import Confirmed
from lsr.judge.gaps import never_reached, tests_elsewhere, unloadable_files, why_cut_short
from lsr.judge.outcomes import has_failed, signature, with_flaky
from lsr.judge.recheck import recheck
from lsr.judge.runner import RunLimits, TestFilter
from lsr.judge.suite import Suite
from lsr.source.edit import module_with
from lsr.workspace.files import stamp_of
from lsr_sandbox.messages import Report, Result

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
        self, suite: Suite, program: Program | None, chosen: Verdict | None, flaky: Sequence[NotRun]
    ) -> None:
        """`chosen` is the verdict of the chosen tests on a new import, if there is one yet."""
        self._suite, self._program, self._chosen, self._flaky = suite, program, chosen, flaky
        self._relevant, self._runner = suite.relevant, suite.runner
        self._settings = suite.runner.worker.settings
        self._keys = set(suite.relevant.filter.keys or ())

    def remembered(self) -> Verdict:
        function, known = self._suite.function, self._relevant.confirmed
        text = module_with(function, self._program)[0] if self._program else function.module.text
        is_known = known and known.text == text and not self._flaky
        if known and is_known and all(stamp_of(p) == stamp for p, stamp in known.stamps.items()):
            # No basis covers everything that tests use, so the chosen ones run each time.
            chosen = self._chosen or self._suite.check(self._program)
            if not chosen.failures:
                return known.verdict
        report = self._run_whole_suite()
        stamps: dict[Path, object] = {p: stamp_of(p) for p in map(Path, report.get("opened", []))}
        verdict = self._verdict(report)
        self._relevant.confirmed = Confirmed(text, stamps, verdict) if verdict.is_pass else None
        return verdict

    def _verdict(self, report: Report) -> Verdict:
        relevant = self._relevant
        set_aside = {each.id for each in self._flaky}
        results = [each for each in report["results"] if each["id"] not in set_aside]
        own = [each for each in results if self._is_own(each)]
        others = [each for each in results if not self._is_own(each)]
        relevant.callers |= dict.fromkeys(each["key"] for each in own if each.get("called"))
        if refusal := self._verdict_on_broken_imports(report):
            return refusal
        blame = Blame(self._suite, self._program, report)
        blame.sort(
            [each for each in own if has_failed(each) and not each.get("escaped")],
            [
                each
                for each in others
                if has_failed(each) and not (each.get("escaped") or each.get("refusal"))
            ],
        )
        if blame.verdict:
            return blame.verdict
        hung = (r for r in others if r["outcome"] == "timeout" and signature(r) in relevant.alike)
        relevant.hanging |= {each["id"]: each["message"] for each in hung}
        verdict = self._with_chosen_tests(report, own)
        if flaky := [*self._flaky, *blame.flaky]:
            body = self._program.body if self._program else self._suite.function.body
            verdict = with_flaky(verdict, flaky, body)
        done = {*set_aside, *(each["id"] for each in results), *(t.id for t in verdict.tests)}
        not_run: dict[str, NotRun] = {}
        for each in (
            *unloadable_files(self._runner, report),
            *(NotRun(r["id"], reason) for r in others if (reason := why_cut_short(r))),
            *(NotRun(name, message) for name, message in relevant.hanging.items()),
            *(NotRun(r["id"], explained(r)) for r in blame.unrelated if r["key"] in self._keys),
            *blame.undecided,
            *verdict.not_run,
            *never_reached(self._runner, report, done),
            *tests_elsewhere(self._runner),
        ):
            not_run.setdefault(each.id, each)
        red = [*blame.unrelated, *(each for each in others if each.get("waits_for"))]
        unrelated = sum(each["id"] not in not_run for each in red)
        hidden = tuple(report.get("variables", ()))
        return dataclasses.replace(
            verdict, not_run=tuple(not_run.values()), unrelated=unrelated, hidden_variables=hidden
        )

    def _with_chosen_tests(self, report: Report, own: list[Result]) -> Verdict:
        """Those that this run did not get to count as they ran by themselves."""
        keys = {each["key"] for each in report["results"]}
        left = {case["id"] for case in report["cases"]} - {r["id"] for r in report["results"]}
        is_whole = not left and self._keys <= keys
        chosen = Verdict() if is_whole else self._chosen or self._suite.check(self._program)
        more = [t for t in chosen.tests if t.id in left or _key_of(t.id) not in keys]
        has_call = bool(report.get("import_callers") or (more and not chosen.objection))
        return self._suite.verdict_of(own, has_call, more)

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

    def _verdict_on_broken_imports(self, report: Report) -> Verdict | None:
        """A failure, if files do not load and another body changes that."""
        errors = {Path(each["path"]): each["message"] for each in report["errors"]}
        files = tuple(p for p in errors if p.is_file() and "No module named" not in errors[p])
        has_part = report.get("import_callers") or (self._program and self._program.imports)
        if not (files and has_part):
            return None
        other = self._runner.list_cases(TestFilter(files), other_body(self._suite, self._program))
        alike = {Path(each["path"]): each["message"] for each in other["errors"]}
        names = {self._runner.workspace.relative(p): p for p in files if alike.get(p) != errors[p]}
        broken = [Result(id=name, key=name, path=str(path)) for name, path in names.items()]
        if not broken:
            return None
        self._relevant.filter = self._relevant.widened(self._relevant.filter.context, broken)
        verdict = self._suite.check(self._program)
        return verdict if verdict.failures else None


def _key_of(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]
