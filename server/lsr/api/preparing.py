"""Gathering, from the workspace, what a search needs: a prompt and a judge."""

import ast
import contextlib
from collections.abc import Iterator, Sequence

from lsr.api.resources import Resources
from lsr.api.target import Target
from lsr.core.errors import NoTestsError
from lsr.core.protocols import Judge, Prompt, PromptContext, ShouldStop
from lsr.core.settings import Settings
from lsr.core.verdict import Attempt, Verdict
from lsr.judge.basis import Basis
from lsr.judge.blockers import all_waiting
from lsr.judge.excerpts import excerpts, excerpts_of
from lsr.judge.independence import are_independent
from lsr.judge.judge import DraftJudge, TestJudge
from lsr.judge.live import names_for
from lsr.judge.parallel import ParallelJudge
from lsr.judge.recorded import RecordedJudge
from lsr.model.local.warming import Warming
from lsr.source.context import Importable, prompt_context_for
from lsr.source.function import Function
from lsr.workspace.files import Workspace
from lsr.workspace.importable import importable
from lsr.workspace.index import Index

_MOST_LANES = 4


def with_tests(
    resources: Resources,
    target: Target,
    basis: Basis,
    function: Function,
    should_stop: ShouldStop,
    warming: Warming | None,
    is_fixing: bool = False,
    answered: Sequence[str] = (),
) -> tuple[PromptContext, Judge]:
    prepared = resources.search_suites.prepare(basis, function, should_stop)
    index, relevant = prepared.suite.runner.index, prepared.suite.relevant
    if relevant.blockers:
        raise relevant.blockers[0]
    if relevant.cases and all(case["outcome"] == "skipped" for case in relevant.cases):
        if labels := [label for case in relevant.cases for label in case.get("waits_for", ())]:
            raise all_waiting(function.qualname, labels)
        raise NoTestsError(
            f"Every test of {function.qualname} is skipped or expected to fail", "enable one"
        )
    failures = prepared.suite.check(None).failures if is_fixing and not function.is_stub else []
    tests = excerpts_of(prepared.suite, {*answered, *(test.id for test in failures)})
    project = importable(index, target.path, function, relevant.filter.files)
    context = _context(target, function, index, tests, project)
    if warming:
        warming.read(Prompt(context))
    prepared.suite.warm_up()
    independent = are_independent(index, relevant, target.path, function)
    names = names_for(function, relevant.names, {name: pair[0] for name, pair in project.items()})
    judge: Judge = TestJudge(prepared.suite, independent, names, resources.shared_runs)
    if resources.recording:
        judge = RecordedJudge(judge, basis, function, resources.recording)
    return context, judge


@contextlib.contextmanager
def on_spare_cores(
    resources: Resources, judge: Judge, cores: int, settings: Settings, should_stop: ShouldStop
) -> Iterator[Judge]:
    # Such tests may share a file, a port or a database, and spoil one another.
    may_collide = settings.allow_write or settings.allow_network
    if may_collide or not (cores and isinstance(judge, TestJudge)):
        yield judge
        return
    with contextlib.closing(ParallelJudge(judge, min(cores, _MOST_LANES), should_stop)) as parallel:
        resources.lanes.add(parallel)
        yield parallel


def still_holds(
    resources: Resources, basis: Basis, function: Function, known: Attempt, should_stop: ShouldStop
) -> bool:
    """Whether a new import agrees with a verdict. No basis covers everything that tests use."""

    def failed(verdict: Verdict) -> set[str]:
        return {test.id for test in verdict.failures} - {each.id for each in known.verdict.not_run}

    if known.verdict.gaps and known.verdict.share == 1:
        return False  # The remedy for a gap, such as a package, may lie outside the workspace.
    if known.verdict.is_partial or any(test.outcome == "timeout" for test in known.verdict.tests):
        return True  # It would only hang again, or has no whole verdict to compare with.
    suite = resources.search_suites.prepare(basis, function, should_stop).suite
    now = suite.check(known.program)
    return failed(now) == failed(known.verdict) and bool(now.passed) == bool(known.verdict.passed)


def without_tests(target: Target, basis: Basis, function: Function) -> tuple[PromptContext, Judge]:
    index = Index(Workspace(target.root, basis.version.unsaved))
    return _context(target, function, index, [], {}), DraftJudge(function)


def guessed_context(target: Target, function: Function, index: Index) -> PromptContext:
    """From reading alone. Running the tests usually gives the same."""
    known = index.known_tests(target.path, function)
    files = {target.root / key.partition("::")[0] for key in known}
    project = importable(index, target.path, function, files)
    return _context(target, function, index, excerpts(known, function), project)


def _context(
    target: Target, function: Function, index: Index, tests: Sequence[str], project: Importable
) -> PromptContext:
    def read(name: str, level: int) -> ast.Module | None:
        paths = [path for path in index.resolve(name, level, target.path) if path != target.path]
        return index.workspace.tree(min(paths, key=lambda path: len(path.parts))) if paths else None

    return prompt_context_for(function, tests, read, target.settings.prompt_tokens, project)
