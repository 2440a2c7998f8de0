"""Runs tests on one function in a worker, and carries on past a test that hangs or crashes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.cancel import NEVER, Cancel
from lsr.core.verdict import Program
from lsr.judge.run.snapshot import Snapshot
from lsr.judge.run.waiting import Waiting
from lsr.judge.run.worker import Worker
from lsr.source.edit import function_alone
from lsr.source.function import Function, decorator_names
from lsr.source.lines import rows_above_the_code
from lsr.workspace.command import Command
from lsr.workspace.index import Index
from lsr.workspace.siblings import Sibling
from lsr_sandbox.messages import (
    CaseRecord,
    Collect,
    Context,
    Failure,
    FreshRequest,
    Limits,
    ListRequest,
    Observe,
    Report,
    Swap,
    SwapRequest,
    Trial,
    Until,
    WarmRequest,
)

IMPORT_TIMEOUT = 30.0
_INTERRUPTED = ("timeout", "crashed")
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
    """`Limits`, in the sandbox's messages, explains the fields."""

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
        self,
        index: Index,
        command: Command,
        path: Path,
        function: Function | None,
        worker: Worker,
        *,
        snapshot: Snapshot | None = None,
    ) -> None:
        """It takes a snapshot of the workspace's texts, unless it is given one."""
        self._snapshot = snapshot or Snapshot(index, command, path, function, worker.settings)
        self.workspace = index.workspace
        self.index = index
        self.command = command
        self.path = path
        self.function = self._snapshot.function
        self.worker = worker
        self.cancel: Cancel = NEVER
        self.waiting = Waiting(self._snapshot.other_stubs, function)
        self.secrets = self._snapshot.secrets
        # Files and folders whose import has hung or ended the process.
        self._unloadable: dict[str, Failure] = {}

    def twin(self, worker: Worker, cancel: Cancel) -> "Runner":
        """On the same texts, in another worker. The two share what they learn of the tests."""
        twin = Runner(
            self.index, self.command, self.path, self.function, worker, snapshot=self._snapshot
        )
        twin.cancel = cancel
        twin.waiting = self.waiting
        twin.secrets = self.secrets
        twin._unloadable = self._unloadable
        return twin

    @property
    def siblings(self) -> list[Sibling] | None:
        """None if the repository is too large to tell."""
        return self._snapshot.siblings

    def covers(self, path: Path) -> bool:
        """Whether this test file is one of its own command's."""
        return not any(path in sibling.files for sibling in self.siblings or ())

    def fresh(self, wanted: TestFilter, program: Program | None, limits: RunLimits) -> Report:
        """Imports the workspace again, with the program in place or the function as it stands."""
        collect = self._collect(wanted, program)
        request = FreshRequest(kind="fresh", collect=collect, limits=limits.message())
        while True:
            report = self._run(request, limits, [], program)
            stuck = _stuck_import(report)
            if not (stuck and limits.ends) or stuck in self._unloadable:
                break
            # One import that hangs must not hide the other files' tests.
            message = f"importing it {how_it_ended(report)}"
            self._unloadable[stuck] = Failure(path=stuck, message=message)
            collect["unloadable"].append(stuck)
        for path, failure in list(self._unloadable.items()):  # A twin may add to it meanwhile.
            if wanted.whole or any(file.is_relative_to(path) for file in wanted.files):
                report["errors"].append(failure)
        return report

    def list_cases(self, wanted: TestFilter, program: Program | None = None) -> Report:
        """Collects the tests, and runs none."""
        collect = self._collect(wanted, program)
        limits = RunLimits(IMPORT_TIMEOUT).message()
        request = ListRequest(kind="list", collect=collect, limits=limits)
        return self.worker.ask(request, self.cancel)

    def warm(self, wanted: TestFilter, program: Program | None) -> Report:
        collect = self._collect(wanted, program)
        limits = RunLimits(IMPORT_TIMEOUT).message()
        request = WarmRequest(kind="warm", collect=collect, limits=limits)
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
        return self._snapshot.plain_texts(program)

    def plain_collect(self, wanted: TestFilter, program: Program | None) -> Collect:
        collect = self._collect(wanted, program)
        return {**collect, "texts": self.plain_texts(program), "stubs": {}, "unloadable": []}

    def _collect(self, wanted: TestFilter, program: Program | None) -> Collect:
        snapshot = self._snapshot
        module, line = snapshot.module_with(program)
        files = self._files_of(wanted)
        extra = list(self.command.extra)
        # A module with tests beside its functions is a test file, if those are all that it has.
        if self.path in wanted.files:
            extra.append(self.path)
        return {
            "texts": snapshot.instrumented_texts(module, self.waiting.stubs),
            "new_files": snapshot.new_files,
            "stubs": snapshot.stub_lines(module, line, self.waiting.stubs),
            "target": snapshot.place(line, program),
            "manage": str(self.command.manage or ""),
            "arguments": [str(path) for path in self.command.arguments],
            "extra": [str(path) for path in extra if path in files],
            "files": [str(path) for path in sorted(files)],
            "whole": wanted.whole,
            "context": wanted.context,
            "unloadable": list(self._unloadable),
            "keys": None if wanted.keys is None else list(wanted.keys),
            "docstring": wanted.docstring,
            "exclude": list(wanted.exclude),
            "secrets": self.secrets,
        }

    def _files_of(self, wanted: TestFilter) -> set[Path]:
        named = set(wanted.files)
        if wanted.whole:
            named.update(self.index.test_files)
        root = self.workspace.root
        return {path for path in named if path.is_relative_to(root) and self.command.covers(path)}

    def _run(
        self,
        request: FreshRequest | SwapRequest,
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
            if report["end"] not in _INTERRUPTED or running is None or running in results:
                break
            results[running] = interruption(report)
            if len(results) == len(cases):
                break
            if report.get("called") or not limits.ends:
                restarts -= 1
        report["cases"] = cases
        report["results"] = [{**cases[n], **each} for n, each in results.items() if n < len(cases)]
        count_from_the_top(report["results"], program.body if program else self.function.body)
        if limits.observe != "stand-ins":  # Then no stub stops a test.
            self.waiting.settle(report["results"])
        return report


def _stuck_import(report: Report) -> str:
    """The file whose import has hung or crashed without calling the function, or ""."""
    is_blameless = report["end"] in _INTERRUPTED and not report.get("called")
    return report.get("importing", "") if is_blameless else ""


def count_from_the_top(results: list[CaseRecord], body: str) -> None:
    """The sandbox counts a body's lines from its first statement, and not its first comment."""
    first = rows_above_the_code(body)
    for result in results:
        if "raised_on" in result:
            result["raised_on"] += first
        if "lines" in result:
            result["lines"] = [first + line for line in result["lines"]]


def how_it_ended(report: Report) -> str:
    status = report.get("exit", 0)
    if report["end"] == "timeout":
        return "never ends"
    return f"was killed by signal {-status}" if status < 0 else "ends the process"


def startup_failure(report: Report) -> Failure:
    """Why a run ended before it had any tests."""
    if report["end"] == "unstarted":
        return report["errors"][-1]
    was_killed = report["end"] == "crashed" and report.get("exit", 0) < 0
    subject = "the run" if was_killed else "importing it"
    return Failure(message=f"{subject} {how_it_ended(report)}")


def interruption(report: Report) -> CaseRecord:
    """The result of the test that was running when the run hung or crashed."""
    status = report.get("exit", 0)
    seconds = report.get("timeout", 0)
    result: CaseRecord = {"called": report.get("called", False), "seconds": seconds}
    if report["end"] == "timeout":
        return {**result, "outcome": "timeout", "message": f"Still running after {seconds:.3g} s."}
    how = how_it_ended(report) if status < 0 else f"exited with status {status}"
    return {**result, "outcome": "crashed", "message": f"The test's process {how}."}
