"""From what the user named to the functions to work on, and to what their tests need."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.ids import FunctionLabel, is_within, overlap
from lsr.core.verdict import NotRun
from lsr.judge.run.cache import runner_for, worker_for
from lsr.plan.jobs import Bodies, Job
from lsr.plan.missing import Missing, missing_in
from lsr.plan.survey import Survey, Surveyor
from lsr.plan.targets import id_of_tests, names_one_function, outermost_function
from lsr.plan.texts import Texts
from lsr.session.results import Mode
from lsr.session.target import Target, basis_of, function_of, module_of
from lsr.source.function import Function
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.stubs import Stub, StubKind, kind_of, stubs_in, stubs_near

# What a file or a folder stands for: its stubs, its tests, or whichever it has.
Wanted = Literal["stubs", "tests", "any"]
_MOST_SUSPECTS = 5
_ALL_LINES = range(1, 2**31)


@contextlib.contextmanager
def surveying(
    near: Target, tests: Sequence[str], buffers: Mapping[Path, str], cancel: Cancel
) -> Iterator[Surveyor]:
    """Of the project that holds the file."""
    basis = basis_of(dataclasses.replace(near, tests=tuple(tests)), buffers)
    workspace = Workspace(near.root, basis.version.unsaved)
    with contextlib.closing(worker_for(basis)) as worker:
        runner = runner_for(basis, None, workspace, worker, cancel)
        yield Surveyor(runner, tests, near.exclude)


class Scope:
    def __init__(
        self,
        texts: Texts,
        cancel: Cancel,
        *,
        only_looks: bool = False,
        wanted: Wanted = "any",
        within: Path | None = None,
    ) -> None:
        """If it `only_looks`, it makes no stub and suspects no function."""
        self._within = within
        self._texts = texts
        self._cancel = cancel
        self._only_looks = only_looks
        self._wanted = wanted
        self.jobs: list[Job] = []
        # The tests that the user wants to pass, by their ids' beginnings.
        self.goals: list[str] = []
        self._goal_places: dict[Target, list[str]] = {}
        # For each red test of a workspace, the labels of the stubs that it needs.
        self.needs: dict[Path, dict[str, list[str]]] = {}
        self.not_run: list[NotRun] = []

    def add(self, targets: Sequence[Target], mode: Mode, *, create: bool = False) -> None:
        found: list[Job] = []
        for target in targets:
            index = self._index(target)
            if create:
                self._create(index, target)
            elif test := self._tests_meant(index, target):
                self._add_goal(index, target, test)
            elif names_one_function(target, index.workspace.buffers):
                self._join(Job(target, function_of(target, index.workspace.buffers), mode))
            elif mode == "fix":
                raise LsrError("Only a function or a test can be fixed", "name one as PATH::NAME")
            else:
                found += filter(self._join, self._stubs_of(index, target))
        for root in dict.fromkeys(job.target.root for job in self.jobs):
            if root not in self.needs:
                self._survey([job for job in self.jobs if job.target.root == root], found)

    def add_stub(self, like: Target, label: str) -> None:
        stub = FunctionLabel(label)
        whole_file = dataclasses.replace(like, path=like.root / stub.file, locator="")
        for job in self._stubs_of(self._index(like), whole_file):
            if job.name == stub.name:
                self._join(job)

    def tests_of(self, job: Job) -> dict[str, list[str]]:
        """Each with the other stubs that it needs."""
        needs = self.needs.get(job.target.root, {})
        label = job.label
        return {
            test: [other for other in labels if other != label]
            for test, labels in needs.items()
            if label in labels
        }

    def unmet_goals(self, bodies: Bodies) -> list[str]:
        """The tests that were asked for and fail with these bodies, by a run of their own."""
        unmet = []
        buffers = self._texts.buffers(bodies)
        if self.goals:
            self.not_run = []
        for near, tests in self._goal_places.items():
            with surveying(near, tests, buffers, self._cancel) as surveyor:
                passes, not_run = surveyor.outcomes()
            unmet += [test for test in passes if not passes[test]]
            self.not_run += not_run
        return unmet

    def passes_as_it_is(self, job: Job, bodies: Bodies) -> bool:
        """For a stub that may be meant to do nothing."""
        tests = [*self.tests_of(job), *(test.id for test in job.verdict.tests)]
        if not (tests and job.function.is_stub):
            return False
        if kind_of(self._index(job.target), job.function) != StubKind.DOES_NOTHING:
            return False
        buffers = self._texts.buffers(
            {other: bodies[other] for other in bodies if other is not job}
        )
        with surveying(job.target, tests, buffers, self._cancel) as surveyor:
            passes, not_run = surveyor.outcomes()
        return bool(passes) and all(passes.values()) and not not_run

    def _tests_meant(self, index: Index, target: Target) -> str:
        test = id_of_tests(index, target)
        name = target.path.name
        if test and self._wanted == "stubs":
            raise LsrError(f"{name} holds tests and no stubs", "make its tests pass instead")
        if test or self._wanted != "tests":
            return test
        has_tests = any(path.is_relative_to(target.path) for path in index.test_files)
        if target.locator or not (has_tests and target.path.is_dir()):
            raise LsrError(f"There is no test here in {name}", "choose a test, or a file of them")
        return index.workspace.relative(target.path)

    def _index(self, target: Target) -> Index:
        return Index(Workspace(target.root, self._texts.buffers({})))

    def _known_as(self, job: Job) -> list[Job]:
        place = job.target.path, job.function.first_line
        return [each for each in self.jobs if (each.target.path, each.function.first_line) == place]

    def holds(self, path: Path) -> bool:
        return self._within is None or path.resolve().is_relative_to(self._within.resolve())

    def _join(self, job: Job) -> bool:
        """Whether it is new."""
        if not self.holds(job.target.path):
            raise LsrError(
                f"{job.argument} is outside {self._within}, which is all that may be worked on",
                "start in a folder that holds both",
            )
        if self._known_as(job):
            return False
        self.jobs.append(job)
        return True

    def _stubs_of(self, index: Index, target: Target) -> list[Job]:
        if target.path.is_dir():
            files = [path for path in index.code_files if path.is_relative_to(target.path)]
            files = list(filter(self.holds, files))  # A link may lead out.
            self._note_unreadable(index, target, files)
        else:
            files = [target.path]
            module_of(target, index.workspace.buffers)  # It says why, if the file is unreadable.
        return [
            Job(dataclasses.replace(target, path=stub.path), stub.function)
            for stub in stubs_in(index, files)
            if not target.locator or stub.function.qualname.startswith(f"{target.locator}.")
        ]

    def _note_unreadable(self, index: Index, like: Target, files: list[Path]) -> None:
        for path in files:
            if index.workspace.module(path):
                continue
            try:
                module_of(dataclasses.replace(like, path=path), index.workspace.buffers)
            except LsrError as error:
                self.not_run.append(NotRun(index.workspace.relative(path), str(error)))

    def _survey(self, jobs: list[Job], found: list[Job]) -> None:
        """Of those that were only `found` in a file, the ones that do their job already leave."""
        near = jobs[0].target
        index = self._index(jobs[0].target)
        listed = [
            *stubs_in(index, (job.target.path for job in jobs)),
            *stubs_near(index, near.path),
        ]
        with surveying(near, near.tests, index.workspace.buffers, self._cancel) as surveyor:
            survey = surveyor.survey(list(dict.fromkeys(listed)))
        self.needs[near.root] = survey.needs
        self.not_run += survey.not_run
        for job in jobs:
            function = job.function
            if ">>>" in function.docstring and function.is_stub:
                module = index.workspace.import_name(job.target.path)[1]
                doctest = f"{job.label.file}::{module}.{function.qualname}"
                survey.needs.setdefault(doctest, [job.label])
            is_bare = function.body.strip() == "pass" and not function.docstring
            is_idle = job.label in survey.deliberate or (is_bare and not self.tests_of(job))
            if job in found and is_idle:
                self.jobs.remove(job)
        if self._only_looks:
            places = [(job.target.path, job.function) for job in self.jobs]
            self.not_run += survey.cut_short_near(places, index)

    def _create(self, index: Index, target: Target) -> None:
        line = target.locator
        if not isinstance(line, int):
            raise LsrError("A function is created from a line", "name its call as PATH:LINE")
        lines = range(line, line + 1)
        wanted = missing_in(index, target.path, lines)
        _refuse_a_slip(wanted)
        self._texts.created += [new for new in wanted if new.path.exists()]
        tests = [index.workspace.relative(target.path)] if index.is_test_file(target.path) else []
        self._create_if_missed(
            target, tests, missing_in(index, target.path, lines, all_imports=True)
        )
        wanted = [new for new in wanted if new in self._texts.created]
        if not wanted:
            raise LsrError(
                f"No function is missing at {target.path.name}:{line}",
                "name a line that calls or imports one",
            )
        for new in wanted:
            self.add_stub(target, f"{index.workspace.relative(new.path)}::{new.qualname}")

    def _create_if_missed(self, target: Target, tests: list[str], guesses: list[Missing]) -> None:
        """Only what a run complains of. Reading cannot see what is made at run time."""
        while guesses := [new for new in guesses if new not in self._texts.created]:
            near = dataclasses.replace(target, path=guesses[0].path)
            index = self._index(target)
            with surveying(near, tests, index.workspace.buffers, self._cancel) as surveyor:
                complaints = surveyor.complaints(self._stubs_around(index, near))
            if not (named := [new for new in guesses if new.is_named_in(complaints)]):
                return
            _refuse_a_slip(named)
            self._texts.created += named

    def _stubs_around(self, index: Index, near: Target) -> list[Stub]:
        created = stubs_in(index, (new.path for new in self._texts.created))
        return list(dict.fromkeys([*created, *stubs_near(index, near.path)]))

    def _add_goal(self, index: Index, target: Target, test: str) -> None:
        files = [path for path in index.test_files if path.is_relative_to(target.path)]
        function = outermost_function(target, index.workspace.module(target.path))
        lines = range(function.first_line, function.last_line + 1) if function else _ALL_LINES
        if not self._only_looks:
            missing = (missing_in(index, file, lines, all_imports=True) for file in files)
            self._create_if_missed(target, [test], list(itertools.chain.from_iterable(missing)))
        self.goals.append(test)
        index = self._index(target)
        tested = (path for path in index.code_files if not index.reaching(path).isdisjoint(files))
        near = dataclasses.replace(target, path=next(tested, files[0]))
        self._goal_places.setdefault(near, []).append(test)
        with surveying(near, target.tests, index.workspace.buffers, self._cancel) as surveyor:
            survey = surveyor.survey(self._stubs_around(index, near))
            self._add_stubs_for(target, test, survey)
            if self._only_looks:
                return
            for key in _failing_within(test, survey):
                self._add_suspects(target, key, surveyor.suspects(key))

    def _add_stubs_for(self, target: Target, test: str, survey: Survey) -> None:
        self.needs[target.root] = survey.needs
        labels = [
            label for name, needs in survey.needs.items() if overlap(name, test) for label in needs
        ]
        not_run = [each for each in survey.not_run if overlap(each.id, test)]
        own = [each for each in survey.results if is_within(each["id"], [test])]
        if not labels and all(each["outcome"] == "skipped" for each in own):
            reasons = [*(each.reason for each in not_run), *(each["message"] for each in own)]
            reason = next(iter(reasons), "The project's test command does not collect it.")
            raise LsrError(f"{test} did not run. {reason.rstrip('.')}", "mend that first")
        self.not_run += not_run
        for label in dict.fromkeys(labels):
            self.add_stub(target, label)

    def _add_suspects(
        self, target: Target, test: str, suspects: list[tuple[Path, Function]]
    ) -> None:
        if not suspects:
            raise LsrError(
                f"{test} fails without running a function of the project to its end",
                "mend the test, or name the function to fix",
            )
        inside = [(path, function) for path, function in suspects if self.holds(path)]
        for path, function in (inside or suspects)[:_MOST_SUSPECTS]:
            job = Job(dataclasses.replace(target, path=path), function, "fix")
            self._join(job)
            self._known_as(job)[0].suspected_by.add(test)


def _failing_within(test: str, survey: Survey) -> list[str]:
    own = (each for each in survey.results if is_within(each["id"], [test]))
    failing = (each["key"] for each in own if each["outcome"] not in ("passed", "skipped"))
    return list(dict.fromkeys(failing))


def _refuse_a_slip(missing: list[Missing]) -> None:
    for new in missing:
        if new.is_a_slip_for:
            raise LsrError(
                f"{new.user.name} uses {new.name}, which does not exist",
                f"did you mean {new.is_a_slip_for}? If not, write its signature first",
            )
