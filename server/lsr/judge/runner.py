"""Runs tests on one function in a worker, and carries on past a test that hangs or crashes."""

from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.protocols import ShouldStop
from lsr.core.verdict import Program
from lsr.judge.worker import Worker
from lsr.source.edit import function_alone, module_with
from lsr.source.function import Function, decorator_names
from lsr.workspace.files import Workspace
from lsr_sandbox.messages import (
    Collect,
    Limits,
    Report,
    Result,
    SessionRequest,
    Swap,
    SwapRequest,
    Until,
)

IMPORT_TIMEOUT = 30.0
# These never look at what kind of function they wrap, so its code can be swapped for any kind.
_INDIFFERENT = {"property", "classmethod", "staticmethod", "contextmanager", "cached_property"}


@dataclass(frozen=True)
class TestFilter:
    """Which tests to collect. `keys` narrows the files' tests; None takes them all."""

    __test__ = False

    files: tuple[Path, ...]
    keys: tuple[str, ...] | None = None
    docstring: bool = False
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunLimits:
    deadline: float
    deadlines: dict[str, float] = field(default_factory=dict)
    import_timeout: float = IMPORT_TIMEOUT
    # When to give up on the remaining tests, by the wall clock; 0 for never.
    ends: float = 0
    # How many hangs or crashes to carry on after.
    restarts: int = 0
    tripwire: bool = False
    until: Until = ""

    def message(self, first: int = 0) -> Limits:
        return Limits(
            deadline=self.deadline,
            deadlines=self.deadlines,
            import_timeout=self.import_timeout,
            ends=self.ends,
            tripwire=self.tripwire,
            until=self.until,
            first=first,
        )


class Runner:
    def __init__(
        self, workspace: Workspace, path: Path, function: Function, worker: Worker
    ) -> None:
        self.workspace, self.path, self.function, self.worker = workspace, path, function, worker
        self.should_stop: ShouldStop = lambda: False
        # A search goes on while the user types: it keeps the texts that it started with.
        self._buffers = {str(each): text for each, text in workspace.buffers.items()}
        self._import_root, self._module = workspace.import_name(path)

    def fresh(self, wanted: TestFilter, program: Program | None, limits: RunLimits) -> Report:
        """Import the workspace again, with the program in place or the function as it stands."""
        collect = self._collect(wanted, program)
        request = SessionRequest(kind="fresh", collect=collect, limits=limits.message())
        return self._run(request, limits, [])

    def warm(self, wanted: TestFilter) -> Report:
        collect, limits = self._collect(wanted, None), RunLimits(IMPORT_TIMEOUT).message()
        request = SessionRequest(kind="warm", collect=collect, limits=limits)
        return self.worker.ask(request, self.should_stop)

    def swap(self, cases: list[Result], program: Program, limits: RunLimits) -> Report:
        swap = Swap(
            source=function_alone(self.function, program.body),
            imports=list(program.imports),
            any_kind=set(decorator_names(self.function.node)) <= _INDIFFERENT,
        )
        request = SwapRequest(kind="swap", swap=swap, limits=limits.message())
        return self._run(request, limits, cases)

    def _collect(self, wanted: TestFilter, program: Program | None) -> Collect:
        function = self.function
        stands = function.module.text, function.node.lineno
        text, line = module_with(function, program) if program else stands
        ini = self.workspace.config(list(wanted.files)).file or self.workspace.config().file
        return {
            "texts": {**self._buffers, str(self.path): text},
            "target": {
                "path": str(self.path),
                "line": line,
                "lines": [function.first_line, function.node.lineno],
                "name": function.name,
                "qualname": function.qualname,
                "docstring": function.docstring,
                "module": self._module,
                "import_root": str(self._import_root),
            },
            "ini": str(ini or ""),
            "files": [str(path) for path in wanted.files],
            "keys": None if wanted.keys is None else list(wanted.keys),
            "docstring": wanted.docstring,
            "exclude": list(wanted.exclude),
        }

    def _run(
        self, request: SessionRequest | SwapRequest, limits: RunLimits, cases: list[Result]
    ) -> Report:
        """The worker's report, with each result joined to its case."""
        results: list[Result] = []
        for _ in range(limits.restarts + 1):
            request["limits"] = limits.message(first=len(results))
            report = self.worker.ask(request, self.should_stop)
            cases = report["cases"] or cases
            results += report["results"]
            if report["end"] not in ("timeout", "crashed") or len(results) >= len(cases):
                break
            results.append(_interruption(report))
            if len(results) == len(cases):
                break
        report["cases"] = cases
        report["results"] = [{**case, **each} for case, each in zip(cases, results, strict=False)]
        return report


def _interruption(report: Report) -> Result:
    if report["end"] == "timeout":
        message = f"Still running after {report['timeout']:.3g} s."
        return {"outcome": "timeout", "message": message, "seconds": report["timeout"]}
    status = report.get("exit")
    how = (
        f"was killed by signal {-status}"
        if status and status < 0
        else f"exited with status {status}"
    )
    return {"outcome": "crashed", "message": f"The test's process {how}.", "seconds": 0}
