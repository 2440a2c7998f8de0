"""What each tool does, within the server's folder. Each gives the fields of `--json`."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path

from lsr.api import Client, LsrError, Mode, Target, problem_with
from lsr.api.files import path_of_target
from lsr.mcp.calls import Call
from lsr.reports import checks, searches
from lsr.reports.plans import reports_of_plan
from lsr.reports.report import Fields, summed_fields
from lsr.reports.stubs import report_of_stubs

Find = Callable[[str], Target]


class Tools:
    def __init__(self, folder: Path, find: Find, client: Client) -> None:
        self._folder = folder
        self._find = find
        self._client = client

    def status(self, call: Call, name: str) -> Fields:
        found = self._client.status([self._target(name)], call.cancel)
        inside = tuple(each for each in found.stubs if self._holds(path_of_target(each.target)))
        return report_of_stubs(dataclasses.replace(found, stubs=inside)).fields()

    def check(
        self,
        call: Call,
        name: str,
        *,
        body: str | None,
        write: bool,
        changed: str | None,
        examples: bool,
    ) -> Fields:
        client = self._client
        target = self._target(name)
        if write and body is None:
            raise LsrError("There is nothing to write", "give the statements as `body`")
        if checks.is_of_one_function(client, [target], changed, has_a_body=body is not None):
            check = client.check(target, body, call.cancel, write=write, examples=examples)
            return checks.report_of_check(check, target, was_to_write=write).fields()
        found = client.check_all([target], call.cancel, changed=changed, examples=examples)
        inside = (each for each in found if self._holds(path_of_target(each.target)))
        parts = list(map(checks.report_of_one_among_several, inside))
        return summed_fields(checks.report_of_all(parts, changed), parts)

    def generate(
        self, call: Call, name: str, *, write: bool, fix: bool, budget: float | None
    ) -> Fields:
        target = _with_budget(self._target(name), budget)
        mode: Mode = "fix" if fix else "generate"
        if write and (kept := searches.report_if_kept(self._client, name, target, call.cancel)):
            return kept.fields()
        if self._client.is_one_function(target):
            return self._generate_one(call, target, mode, write=write)
        return self._generate_several(call, target, mode, write=write)

    def _generate_one(self, call: Call, target: Target, mode: Mode, *, write: bool) -> Fields:
        search = self._client.generate(target, mode=mode)
        call.on_cancel(search.cancel)
        report = searches.finish(search, call.follow).report()
        call.cancel.raise_if_set()
        if write and report.status == "passed":
            self._refuse_outsiders(search.texts())
            report = searches.written(search, report)
        return report.fields()

    def _generate_several(self, call: Call, target: Target, mode: Mode, *, write: bool) -> Fields:
        plan = self._client.plan([target], mode=mode, within=self._folder)
        call.on_cancel(plan.cancel)
        call.on_cancel(plan.cancel)  # The second also ends the confirming, which nobody awaits.
        call.follow((event.name, event.progress) for event in plan)
        result = plan.wait()
        call.cancel.raise_if_set()
        self._refuse_outsiders(plan.texts())  # An answer's test may lie elsewhere.
        return summed_fields(*reports_of_plan(plan, result, [], writes=write))

    def _target(self, name: str) -> Target:
        self._refuse_outsiders([path_of_target(name)])
        return self._find(name)

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self._folder)

    def _refuse_outsiders(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if not self._holds(path):
                raise LsrError(
                    f"{path} is outside {self._folder}, which is all that this server works on",
                    "start it in a folder that holds both",
                )


def _with_budget(target: Target, budget: float | None) -> Target:
    if budget is None:
        return target
    if problem := problem_with("budget", budget):
        raise LsrError(f"`budget` must be {problem}")
    return dataclasses.replace(target, settings=dataclasses.replace(target.settings, budget=budget))
