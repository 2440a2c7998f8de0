"""The test commands that a user would run: the project's own, and those of sibling packages."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lsr.core.ids import TestId, is_within
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.run.worker import Worker
from lsr.workspace.interpreter import find_interpreter
from lsr.workspace.roots import outermost
from lsr.workspace.siblings import Sibling
from lsr_sandbox.messages import RunnerName


@dataclass(frozen=True)
class Invocation:
    """One command, in the workspace of `runner`, and its part of the wanted tests."""

    runner: Runner
    framework: RunnerName
    tests: TestFilter


def invocations_for(runner: Runner, wanted: TestFilter) -> Iterator[Invocation]:
    """A sibling's sandbox lives only until the iteration moves on."""
    yield from _in_one_workspace(runner, wanted)
    for sibling in runner.siblings or ():
        files = tuple(path for path in sibling.files if _is_wanted(path, wanted, runner))
        if not files:
            continue
        with _runner_in(sibling, runner) as neighbour:
            exclude = tuple(respelled(name, runner, neighbour) for name in wanted.exclude)
            yield from _in_one_workspace(neighbour, TestFilter(files, exclude=exclude))


def respelled(name: str, source: Runner, goal: Runner) -> str:
    """A test's id, as it is spelled from another workspace's root."""
    test = TestId(name)
    path = Path(os.path.normpath(source.workspace.root / test.file))
    return str(test.in_file(goal.workspace.relative(path)))


def _in_one_workspace(runner: Runner, wanted: TestFilter) -> Iterator[Invocation]:
    tests = replace(wanted, files=tuple(filter(runner.covers, wanted.files)), docstring=False)
    if tests.whole or tests.files:
        yield Invocation(runner, _framework_of(runner), tests)
    # What `load_tests` adds, and the docstring's examples, are left for unittest.
    loaded = tuple(path for path in runner.command.loaded if _is_wanted(path, tests, runner))
    if loaded or wanted.docstring:
        yield Invocation(runner, "unittest", replace(wanted, files=loaded, whole=False))


def _framework_of(runner: Runner) -> RunnerName:
    if runner.command.manage:
        return "django"
    return "pytest" if runner.worker.hello["pytest"] else "unittest"


def _is_wanted(file: Path, wanted: TestFilter, runner: Runner) -> bool:
    if not (wanted.whole or file in wanted.files):
        return False
    return not is_within(runner.workspace.relative(file), wanted.exclude)


@contextlib.contextmanager
def _runner_in(sibling: Sibling, runner: Runner) -> Iterator[Runner]:
    root = sibling.index.workspace.root
    settings = runner.worker.settings
    readable = (*settings.allow_read, str(outermost(runner.workspace.root)))
    settings = replace(settings, allow_read=readable, env_file="")
    python = find_interpreter(settings.python, root)
    with contextlib.closing(Worker(python, root, settings)) as worker:
        worker.start(runner.cancel)
        command = sibling.command(has_pytest=bool(worker.hello["pytest"]))
        neighbour = Runner(sibling.index, command, runner.path, runner.function, worker)
        neighbour.cancel = runner.cancel
        neighbour.secrets = runner.secrets
        yield neighbour
