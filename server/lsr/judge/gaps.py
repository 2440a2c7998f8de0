"""What a run of the whole suite left without a verdict, and why."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.verdict import NotRun
from lsr.judge.blockers import explained
from lsr.judge.runner import Runner, startup_failure
from lsr.judge.suite import ESCAPED
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.roots import outermost
from lsr_sandbox.messages import Report, Result


def why_cut_short(result: Result) -> str:
    """For a test that has not called the function, but might have under the user's own command."""
    if result.get("escaped"):
        return ESCAPED
    is_cut_short = result["outcome"] in ("timeout", "crashed") or result.get("refusal")
    return explained(result) if is_cut_short else ""


def unloadable_files(runner: Runner, report: Report) -> Iterator[NotRun]:
    for error in (each for each in report["errors"] if each["path"]):
        path = Path(error["path"])
        reason = runner.index.decoding_error(path) or f"It cannot be loaded: {explained(error)}"
        yield NotRun(runner.workspace.relative(path), str(reason))


def never_reached(runner: Runner, report: Report, done: set[str]) -> list[NotRun]:
    """The tests, or the files if the run ended before it had collected them."""
    if report["end"] == "out-of-time":
        seconds = runner.worker.settings.confirm_timeout
        reason = f"The suite was stopped after {seconds:g} s; raise `confirm_timeout` to run all."
    elif report["cases"]:
        reason = "An earlier test hung or crashed."
    else:
        reason = f"The whole suite does not start: {explained(startup_failure(report))}"
    if report["cases"] or report["end"] == "done":
        return [NotRun(case["id"], reason) for case in report["cases"] if case["id"] not in done]
    names = [runner.workspace.relative(path) for path in runner.index.test_files]
    return [NotRun(name, reason) for name in names or ["."]]


def tests_elsewhere(runner: Runner) -> Iterator[NotRun]:
    """Test files of the repository's other packages that import and name the function."""
    root, top = runner.workspace.root, outermost(runner.workspace.root)
    if top == root or not (top / ".git").exists():
        return
    module = runner.workspace.import_name(runner.path)[1].partition(".")[0]
    importing = re.compile(rf"(?m)^\s*(from|import)\s+[\w.]*\b{re.escape(module)}\b")
    with contextlib.suppress(LsrError):  # A repository past the size limit.
        index = Index(Workspace(top))
        for path in index.workspace.files:
            is_test = path.match("test*.py") or path.match("*_test.py")
            if not is_test or path.is_relative_to(root):
                continue
            if importing.search(index.text(path)) and index.mentions(path, runner.function.name):
                reason = "It lies outside the workspace; name it among the tests to run it."
                yield NotRun(runner.workspace.relative(path), reason)
