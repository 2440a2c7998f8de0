"""Runs tests on one function in a worker, and carries on past a test that hangs or crashes."""

import contextlib
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.judge.run.waiting import Waiting
from lsr.judge.run.worker import Worker
from lsr.source.edit import edits_for, function_alone, module_with
from lsr.source.function import Function, Module, decorator_names
from lsr.source.lines import rows_above_the_code
from lsr.source.text import apply_edits, split_lines
from lsr.workspace.command import Command
from lsr.workspace.environment import secret_files
from lsr.workspace.index import Index
from lsr.workspace.siblings import Sibling, siblings_of
from lsr.workspace.stubs import stubs_near
from lsr_sandbox.messages import (
    CaseRecord,
    Collect,
    Context,
    Failure,
    Limits,
    Observe,
    Report,
    SessionRequest,
    Swap,
    SwapRequest,
    Trial,
    Until,
)

IMPORT_TIMEOUT = 30.0
_NO_FUNCTION = Module("def _(): ...", "").functions[0]
# These never look at what kind of function they wrap, so its code can be swapped for any kind.
_INDIFFERENT = {"property", "classmethod", "staticmethod", "contextmanager", "cached_property"}


@dataclass(frozen=True)
class TestFilter:
    """Which tests to run: those of `files`, or of the `whole` suite. `keys` narrows them."""

    __test__ = False

    files: tuple[Path, ...]
    keys: tuple[str, ...] | None = None
    docstring: bool = False
    exclude: tuple[str, ...] = ()
    whole: bool = False
    context: Context = ""


@dataclass(frozen=True)
class RunLimits:
    deadline: float
    deadlines: dict[str, float] = field(default_factory=dict)
    import_timeout: float = IMPORT_TIMEOUT
    # When to give up on the remaining tests, by the wall clock; 0 for never.
    ends: float = 0
    # How many hangs or crashes to carry on after. With `ends`, only the function's own count.
    restarts: int = 0
    tripwire: bool = False
    until: Until = ""
    most_failures: int = -1
    likely: tuple[str, ...] = ()
    linger: float = 0
    observe: Observe = ""
    only: tuple[str, ...] = ()
    trial: Trial | None = None

    def message(self, done: Iterable[int] = ()) -> Limits:
        return Limits(
            deadline=self.deadline,
            deadlines=self.deadlines,
            import_timeout=self.import_timeout,
            ends=self.ends,
            tripwire=self.tripwire,
            until=self.until,
            most_failures=self.most_failures,
            likely=list(self.likely),
            linger=self.linger,
            observe=self.observe,
            trial=self.trial,
            only=list(self.only),
            done=list(done),
        )


class Runner:
    def __init__(
        self, index: Index, command: Command, path: Path, function: Function | None, worker: Worker
    ) -> None:
        workspace = self.workspace = index.workspace
        self.index = index
        self.command = command
        self._has_function = bool(function)
        function = function or _NO_FUNCTION
        self.path = path
        self.function = function
        self.worker = worker
        # Files and folders whose import has hung or ended the process.
        self._unloadable: dict[str, Failure] = {}
        self.cancel: Cancel = NEVER
        # A search goes on while the user types: it keeps the texts that it started with.
        self._buffers = {str(each): text for each, text in workspace.buffers.items()}
        self._new_files = [str(each) for each in workspace.new_files]
        self._import_root, self._module = workspace.import_name(path)
        lines = range(function.first_line, function.last_line + 1)
        stubs = stubs_near(index, path) if self._has_function else []
        others = [s for s in stubs if s.path != path or s.function.node.lineno not in lines]
        self.waiting = Waiting(others, function if self._has_function else None)
        self.secrets = secret_files(workspace.root, worker.settings, function.module.text)

    @functools.cached_property
    def siblings(self) -> list[Sibling] | None:
        """None if the repository is too large to tell."""
        with contextlib.suppress(LsrError):
            return siblings_of(self.index, self.command, self.path) if self._has_function else []
        return None

    def covers(self, path: Path) -> bool:
        """Whether this test file is one of its own command's."""
        return not any(path in sibling.files for sibling in self.siblings or ())

    def fresh(self, wanted: TestFilter, program: Program | None, limits: RunLimits) -> Report:
        """Import the workspace again, with the program in place or the function as it stands."""
        collect = self._collect(wanted, program)
        request = SessionRequest(kind="fresh", collect=collect, limits=limits.message())
        while True:
            report = self._run(request, limits, [], program)
            stuck = report.get("importing", "")
            is_blameless = report["end"] in ("timeout", "crashed") and not report.get("called")
            if not (is_blameless and limits.ends and stuck) or stuck in self._unloadable:
                break
            # One import that hangs must not hide the other files' tests.
            self._unloadable[stuck] = {
                "path": stuck,
                "message": f"importing it {how_it_ended(report)}",
            }
            collect["unloadable"].append(stuck)
        report["errors"] += [
            failure
            for path, failure in self._unloadable.items()
            if wanted.whole or any(file.is_relative_to(path) for file in wanted.files)
        ]
        return report

    def list_cases(self, wanted: TestFilter, program: Program | None = None) -> Report:
        """Collect the tests, and run none."""
        collect = self._collect(wanted, program)
        limits = RunLimits(IMPORT_TIMEOUT).message()
        request = SessionRequest(kind="list", collect=collect, limits=limits)
        return self.worker.ask(request, self.cancel)

    def warm(self, wanted: TestFilter, program: Program | None) -> Report:
        collect = self._collect(wanted, program)
        limits = RunLimits(IMPORT_TIMEOUT).message()
        request = SessionRequest(kind="warm", collect=collect, limits=limits)
        return self.worker.ask(request, self.cancel)

    def swap(self, cases: list[CaseRecord], program: Program, limits: RunLimits) -> Report:
        request = SwapRequest(kind="swap", swap=self.code_of(program), limits=limits.message())
        return self._run(request, limits, cases, program)

    def code_of(self, program: Program) -> Swap:
        return Swap(
            source=function_alone(self.function, program.body),
            imports=list(program.imports),
            any_kind=set(decorator_names(self.function.node)) <= _INDIFFERENT,
        )

    def plain_texts(self, program: Program | None) -> dict[str, str]:
        """Only what differs from the disk, and just as it would be saved."""
        if program is None:
            return dict(self._buffers)
        edits = edits_for(self.function, program)
        return {**self._buffers, str(self.path): apply_edits(self.function.module.original, edits)}

    def plain_collect(self, wanted: TestFilter, program: Program | None) -> Collect:
        collect = self._collect(wanted, program)
        return {**collect, "texts": self.plain_texts(program), "stubs": {}, "unloadable": []}

    def _collect(self, wanted: TestFilter, program: Program | None) -> Collect:
        function = self.function
        stands = function.module.text, function.node.lineno
        text, line = module_with(function, program) if program else stands
        named = {*wanted.files, *(self.index.test_files if wanted.whole else ())}
        root = self.workspace.root
        files = {p for p in named if p.is_relative_to(root) and self.command.covers(p)}
        body = program.body if program else function.body
        # A module with tests beside its functions is a test file, if those are all that it has.
        own = [self.path] if self.path in wanted.files else []
        stubs = {str(stub.path): stub.function.module.original for stub in self.waiting.stubs}
        moved = line - function.node.lineno, len(split_lines(text)) - len(split_lines(stands[0]))
        return {
            "texts": {**stubs, **self._buffers}
            | ({str(self.path): text} if self._has_function else {}),
            "new_files": self._new_files,
            "stubs": self.waiting.marks(self.path, function, *moved),
            "target": {
                "path": str(self.path),
                "line": line * self._has_function,
                "lines": [function.first_line, function.node.lineno],
                "first_statement": _first_statement(function, line, body),
                "name": function.name,
                "qualname": function.qualname,
                "docstring": function.docstring,
                "doctest_options": self.workspace.config([self.path]).doctest_options,
                "module": self._module,
                "import_root": str(self._import_root),
            },
            "manage": str(self.command.manage or ""),
            "arguments": [str(path) for path in self.command.arguments],
            "extra": [str(path) for path in (*self.command.extra, *own) if path in files],
            "files": [str(path) for path in sorted(files)],
            "whole": wanted.whole,
            "context": wanted.context,
            "unloadable": list(self._unloadable),
            "keys": None if wanted.keys is None else list(wanted.keys),
            "docstring": wanted.docstring,
            "exclude": list(wanted.exclude),
            "secrets": self.secrets,
        }

    def _run(
        self,
        request: SessionRequest | SwapRequest,
        limits: RunLimits,
        cases: list[CaseRecord],
        program: Program | None,
    ) -> Report:
        """The worker's report, with each result joined to its case."""
        results: dict[int, CaseRecord] = {}
        restarts = limits.restarts
        while restarts >= 0:
            request["limits"] = limits.message(done=results)
            report = self.worker.ask(request, self.cancel)
            cases = report["cases"] or cases
            results |= {result["number"]: result for result in report["results"]}
            running = report.get("running")
            if report["end"] not in ("timeout", "crashed") or running is None or running in results:
                break
            results[running] = interruption(report)
            if len(results) == len(cases):
                break
            restarts -= bool(report.get("called") or not limits.ends)
        report["cases"] = cases
        report["results"] = [{**cases[n], **each} for n, each in results.items() if n < len(cases)]
        count_from_the_top(report["results"], program.body if program else self.function.body)
        if limits.observe != "stand-ins":  # Then no stub stops a test.
            self.waiting.settle(report["results"])
        return report


def count_from_the_top(results: list[CaseRecord], body: str) -> None:
    """The sandbox counts a body's lines from its first statement, and not its first comment."""
    first = rows_above_the_code(body)
    for result in results:
        if "raised_on" in result:
            result["raised_on"] += first
        if "lines" in result:
            result["lines"] = [first + line for line in result["lines"]]


def _first_statement(function: Function, line: int, body: str) -> int:
    """Its line, when the `def` is on this one."""
    header_ends = function.module.index.line_of(function.span[0]) + 1
    return line + header_ends - function.node.lineno + 1 + rows_above_the_code(body)


def how_it_ended(report: Report) -> str:
    status = report.get("exit", 0)
    if report["end"] == "timeout":
        return "never ends"
    return f"was killed by signal {-status}" if status < 0 else "ends the process"


def startup_failure(report: Report) -> Failure:
    """Why a run ended before it had any tests."""
    if report["end"] == "unstarted":
        return report["errors"][-1]
    subject = (
        "the run" if report.get("exit", 0) < 0 and report["end"] == "crashed" else "importing it"
    )
    return Failure(message=f"{subject} {how_it_ended(report)}")


def interruption(report: Report) -> CaseRecord:
    status = report.get("exit", 0)
    seconds = report.get("timeout", 0)
    result: CaseRecord = {"called": report.get("called", False), "seconds": seconds}
    if report["end"] == "timeout":
        return {**result, "outcome": "timeout", "message": f"Still running after {seconds:.3g} s."}
    how = how_it_ended(report) if status < 0 else f"exited with status {status}"
    return {**result, "outcome": "crashed", "message": f"The test's process {how}."}
