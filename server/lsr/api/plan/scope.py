"""From what the user named to the functions to work on, and to what their tests need."""

import ast
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lsr.api.plan.jobs import Bodies, Job, Texts
from lsr.api.results import Mode
from lsr.api.target import Target, basis_of, function_of, module_of
from lsr.core.errors import LsrError
from lsr.core.protocols import ShouldStop
from lsr.core.verdict import NotRun
from lsr.judge.cache import runner_for, worker_for
from lsr.judge.findings import is_within, overlap
from lsr.judge.survey import Surveyor
from lsr.source.function import Function, Module
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.missing import Missing, missing_in
from lsr.workspace.stubs import Stub, kind_of, stubs_in, stubs_near

_MOST_SUSPECTS = 5
_ALL_LINES = range(1, 2**31)


def names_one_function(target: Target, buffers: Mapping[Path, str]) -> bool:
    """And not a folder, a file, a class or a test."""
    if target.locator == "" or _is_class(target, module_of(target, buffers)):
        return False
    return not _test_named(Index(Workspace(target.root, buffers)), target)


@contextlib.contextmanager
def surveying(
    near: Target, tests: Sequence[str], buffers: Mapping[Path, str], should_stop: ShouldStop
) -> Iterator[Surveyor]:
    """Of the project that holds the file."""
    basis = basis_of(dataclasses.replace(near, tests=tuple(tests)), buffers)
    workspace = Workspace(near.root, basis.version.unsaved)
    with contextlib.closing(worker_for(basis)) as worker:
        runner = runner_for(basis, None, workspace, worker, should_stop)
        yield Surveyor(runner, tests, near.exclude)


class Scope:
    def __init__(self, texts: Texts, should_stop: ShouldStop, only_looks: bool = False) -> None:
        """If it `only_looks`, it makes no stub and suspects no function."""
        self._texts, self._should_stop, self._only_looks = texts, should_stop, only_looks
        self.jobs: list[Job] = []
        # The tests that the user wants to pass, by their ids' beginnings.
        self.goals: list[str] = []
        self._goal_places: dict[Target, list[str]] = {}
        # For each red test of a workspace, the labels of the stubs that it needs.
        self.needs: dict[Path, dict[str, list[str]]] = {}
        self.not_run: list[NotRun] = []

    def add(self, targets: Sequence[Target], mode: Mode, create: bool = False) -> None:
        found: list[Job] = []
        for target in targets:
            index = self._index(target)
            if create:
                self._create(index, target)
            elif test := _test_named(index, target):
                self._add_goal(index, target, test)
            elif target.locator != "" and not _is_class(
                target, module_of(target, index.workspace.buffers)
            ):
                self._join(Job(target, function_of(target, index.workspace.buffers), mode))
            elif mode == "fix":
                raise LsrError("Only a function or a test can be fixed", "name one as PATH::NAME")
            else:
                found += filter(self._join, self._stubs_of(index, target))
        for root in dict.fromkeys(job.target.root for job in self.jobs):
            if root not in self.needs:
                self._survey([job for job in self.jobs if job.target.root == root], found)

    def add_stub(self, like: Target, label: str) -> None:
        file, _, name = label.partition("::")
        target = dataclasses.replace(like, path=like.root / file, locator=name)
        for job in self._stubs_of(self._index(like), dataclasses.replace(target, locator="")):
            if job.name == name:
                self._join(job)

    def tests_of(self, job: Job) -> dict[str, list[str]]:
        """Each with the other stubs that it needs."""
        needs, label = self.needs.get(job.target.root, {}), job.label
        return {
            test: [other for other in labels if other != label]
            for test, labels in needs.items()
            if label in labels
        }

    def unmet_goals(self, bodies: Bodies) -> list[str]:
        """The tests that were asked for and fail with these bodies, by a run of their own."""
        unmet, buffers = [], self._texts.buffers(bodies)
        self.not_run = [each for each in self.not_run if not self.goals]
        for near, tests in self._goal_places.items():
            with surveying(near, tests, buffers, self._should_stop) as surveyor:
                passes, not_run = surveyor.outcomes()
            unmet += [test for test in passes if not passes[test]]
            self.not_run += not_run
        return unmet

    def passes_as_it_is(self, job: Job, bodies: Bodies) -> bool:
        """For a stub that may be meant to do nothing."""
        tests = [*self.tests_of(job), *(test.id for test in job.verdict.tests)]
        if not (tests and job.function.is_stub):
            return False
        if kind_of(self._index(job.target), job.function) != "does nothing":
            return False
        buffers = self._texts.buffers(
            {other: bodies[other] for other in bodies if other is not job}
        )
        with surveying(job.target, tests, buffers, self._should_stop) as surveyor:
            passes, not_run = surveyor.outcomes()
        return bool(passes) and all(passes.values()) and not not_run

    def _index(self, target: Target) -> Index:
        return Index(Workspace(target.root, self._texts.buffers({})))

    def _known_as(self, job: Job) -> list[Job]:
        place = job.target.path, job.function.first_line
        return [each for each in self.jobs if (each.target.path, each.function.first_line) == place]

    def _join(self, job: Job) -> bool:
        if is_new := not self._known_as(job):
            self.jobs.append(job)
        return is_new

    def _stubs_of(self, index: Index, target: Target) -> list[Job]:
        files = [path for path in index.code_files if path.is_relative_to(target.path)]
        for path in files if target.path.is_dir() else [target.path]:
            if not index.workspace.module(path):
                try:
                    module_of(dataclasses.replace(target, path=path), index.workspace.buffers)
                except LsrError as error:
                    if path == target.path:
                        raise
                    self.not_run.append(NotRun(index.workspace.relative(path), str(error)))
        return [
            Job(dataclasses.replace(target, path=stub.path), stub.function)
            for stub in stubs_in(index, files if target.path.is_dir() else [target.path])
            if not target.locator or stub.function.qualname.startswith(f"{target.locator}.")
        ]

    def _survey(self, jobs: list[Job], found: list[Job]) -> None:
        """Of those that were only `found` in a file, the ones that do their job already leave."""
        near, index = jobs[0].target, self._index(jobs[0].target)
        listed = [
            *stubs_in(index, (job.target.path for job in jobs)),
            *stubs_near(index, near.path),
        ]
        with surveying(near, near.tests, index.workspace.buffers, self._should_stop) as surveyor:
            survey = surveyor.survey(list(dict.fromkeys(listed)))
        self.needs[near.root] = survey.needs
        self.not_run += survey.not_run
        for job in jobs:
            function, file = job.function, job.label.partition("::")[0]
            if ">>>" in function.docstring and function.is_stub:
                module = index.workspace.import_name(job.target.path)[1]
                survey.needs.setdefault(f"{file}::{module}.{job.name}", [job.label])
            is_bare = function.body.strip() == "pass" and not function.docstring
            is_idle = job.label in survey.deliberate or (is_bare and not self.tests_of(job))
            if job in found and is_idle:
                self.jobs.remove(job)
        if self._only_looks:
            self.not_run += survey.cut_short_near(
                [(j.target.path, j.function) for j in self.jobs], index
            )

    def _create(self, index: Index, target: Target) -> None:
        if not isinstance(line := target.locator, int):
            raise LsrError("A function is created from a line", "name its call as PATH:LINE")
        wanted = missing_in(index, target.path, range(line, line + 1))
        self._texts.created += [new for new in wanted if new.path.exists()]
        tests = [index.workspace.relative(target.path)] * index.is_test_file(target.path)
        self._lay(target, tests, missing_in(index, target.path, range(line, line + 1), True))
        if not (wanted := [new for new in wanted if new in self._texts.created]):
            raise LsrError(
                f"No function is missing at {target.path.name}:{line}",
                "name a line that calls or imports one",
            )
        for new in wanted:
            self.add_stub(target, f"{index.workspace.relative(new.path)}::{new.qualname}")

    def _lay(self, target: Target, tests: list[str], guesses: list[Missing]) -> None:
        """Only what a run complains of. Reading cannot see what is made at run time."""
        while guesses := [new for new in guesses if new not in self._texts.created]:
            near, index = dataclasses.replace(target, path=guesses[0].path), self._index(target)
            with surveying(near, tests, index.workspace.buffers, self._should_stop) as surveyor:
                complaints = surveyor.complaints(self._stubs_around(index, near))
            if not (named := [new for new in guesses if new.is_named_in(complaints)]):
                return
            self._texts.created += named

    def _stubs_around(self, index: Index, near: Target) -> list[Stub]:
        created = stubs_in(index, (new.path for new in self._texts.created))
        return list(dict.fromkeys([*created, *stubs_near(index, near.path)]))

    def _add_goal(self, index: Index, target: Target, test: str) -> None:
        files = [path for path in index.test_files if path.is_relative_to(target.path)]
        function = _outermost(target, index.workspace.module(target.path))
        lines = range(function.first_line, function.last_line + 1) if function else _ALL_LINES
        if not self._only_looks:
            self._lay(target, [test], [n for f in files for n in missing_in(index, f, lines, True)])
        self.goals.append(test)
        index = self._index(target)
        tested = (p for p in index.code_files if not index.reaching(p).isdisjoint(files))
        near = dataclasses.replace(target, path=next(tested, files[0]))
        self._goal_places.setdefault(near, []).append(test)
        with surveying(near, target.tests, index.workspace.buffers, self._should_stop) as surveyor:
            survey = surveyor.survey(self._stubs_around(index, near))
            self.needs[target.root] = survey.needs
            own = [each for each in survey.results if is_within(each["id"], [test])]
            labels = [
                n for name, needs in survey.needs.items() if overlap(name, test) for n in needs
            ]
            unrun = [each for each in survey.not_run if overlap(each.id, test)]
            if not labels and all(each["outcome"] == "skipped" for each in own):
                reasons = [*(each.reason for each in unrun), *(each["message"] for each in own)]
                reason = next(iter(reasons), "The project's test command does not collect it.")
                raise LsrError(f"{test} did not run. {reason.rstrip('.')}", "mend that first")
            self.not_run += unrun
            for label in dict.fromkeys(labels):
                self.add_stub(target, label)
            failing = [each for each in own if each["outcome"] not in ("passed", "skipped")]
            for key in () if self._only_looks else dict.fromkeys(each["key"] for each in failing):
                self._add_suspects(target, key, surveyor.suspects(key))

    def _add_suspects(
        self, target: Target, test: str, suspects: list[tuple[Path, Function]]
    ) -> None:
        if not suspects:
            raise LsrError(
                f"{test} fails without running a function of the project to its end",
                "mend the test, or name the function to fix",
            )
        for path, function in suspects[:_MOST_SUSPECTS]:
            self._join(job := Job(dataclasses.replace(target, path=path), function, "fix"))
            self._known_as(job)[0].suspected_by.add(test)


def _is_class(target: Target, module: Module) -> bool:
    scopes = {each.qualname.rpartition(".")[0] for each in module.functions}
    scopes |= {node.name for node in module.tree.body if isinstance(node, ast.ClassDef)}
    is_function = any(each.qualname == target.locator for each in module.functions)
    return not is_function and target.locator in scopes


def _outermost(target: Target, module: Module | None) -> Function | None:
    """A parametrized case stands for its whole test."""
    locator = target.locator
    for function in module.functions if module and locator else ():
        if isinstance(locator, int) and function.first_line <= locator <= function.last_line:
            return function
        if isinstance(locator, str) and function.qualname == locator.partition("[")[0]:
            return function
    return None


def _test_named(index: Index, target: Target) -> str:
    """The id of a test, or of a class, a file or a folder of them; or ""."""
    name, module = index.workspace.relative(target.path), index.workspace.module(target.path)
    if target.path.is_dir():
        has_code = any(path.is_relative_to(target.path) for path in index.code_files)
        has_tests = any(path.is_relative_to(target.path) for path in index.test_files)
        return name if has_tests and not has_code else ""
    if index.is_code(target.path) or not (module and index.is_test_file(target.path)):
        return ""
    if function := _outermost(target, module):
        is_test = function.name.startswith("test")
        return f"{name}::{function.qualname.replace('.', '::')}" if is_test else ""
    if isinstance(target.locator, str) and target.locator:
        return f"{name}::{target.locator.replace('.', '::')}" * _is_class(target, module)
    return name if target.locator == "" else ""
