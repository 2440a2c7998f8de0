"""Runs tests on one function in a worker, and carries on past a test that hangs or crashes."""

from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.verdict import Program
from lsr.source.edit import function_alone, module_with
from lsr.source.function import Function, decorator_names
from lsr.testing.worker import ShouldStop, Worker
from lsr.testing.workspace import Workspace
from lsr_sandbox.channel import Message

IMPORT_TIMEOUT = 30.0
# These never look at what kind of function they wrap, so its code can be swapped for any kind.
_INDIFFERENT = {"property", "classmethod", "staticmethod", "contextmanager", "cached_property"}


@dataclass(frozen=True)
class Scope:
    """Which tests to collect. `keys` narrows the files' tests; None takes them all."""

    files: tuple[Path, ...]
    keys: tuple[str, ...] | None = None
    docstring: bool = False
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rules:
    deadline: float
    deadlines: dict[str, float] = field(default_factory=dict)
    import_timeout: float = IMPORT_TIMEOUT
    # When to give up on the remaining tests, by the wall clock; 0 for never.
    ends: float = 0
    # How many hangs or crashes to carry on after.
    restarts: int = 0
    tripwire: bool = False
    # Stop at the first sure failure: "failure"; or at a prefix's first marker too: "unwritten".
    until: str = ""


class Runner:
    def __init__(
        self, workspace: Workspace, path: Path, function: Function, worker: Worker
    ) -> None:
        self.workspace, self.path, self.function, self.worker = workspace, path, function, worker
        self.should_stop: ShouldStop = lambda: False
        # A search goes on while the user types: it keeps the texts that it started with.
        self._buffers = {str(each): text for each, text in workspace.buffers.items()}
        self._import_root, self._module = workspace.import_name(path)

    def fresh(self, scope: Scope, program: Program | None, rules: Rules) -> Message:
        """Import the workspace again, with the program in place or the function as it stands."""
        return self._run({"kind": "fresh", **self._session(scope, program)}, rules, None)

    def warm(self, scope: Scope) -> Message:
        request = {"kind": "warm", "import_timeout": IMPORT_TIMEOUT, **self._session(scope, None)}
        return self.worker.ask(request, self.should_stop)

    def swap(self, cases: list[Message], program: Program, rules: Rules) -> Message:
        request = {
            "kind": "swap",
            "source": function_alone(self.function, program.body),
            "imports": program.imports,
            "any_kind": set(decorator_names(self.function.node)) <= _INDIFFERENT,
        }
        return self._run(request, rules, cases)

    def _session(self, scope: Scope, program: Program | None) -> Message:
        function = self.function
        stands = function.module.text, function.node.lineno
        text, line = module_with(function, program) if program else stands
        ini = self.workspace.config(list(scope.files)).file or self.workspace.config().file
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
            "files": [str(path) for path in scope.files],
            "keys": scope.keys,
            "docstring": scope.docstring,
            "exclude": scope.exclude,
        }

    def _run(self, request: Message, rules: Rules, cases: list[Message] | None) -> Message:
        """The worker's report, with each result joined to its case."""
        results: list[Message] = []
        for _ in range(rules.restarts + 1):
            report = self.worker.ask(
                {**request, **vars(rules), "first": len(results)}, self.should_stop
            )
            cases = report.get("cases") or cases or []
            results += report.get("results", [])
            if report["end"] not in ("timeout", "crashed") or len(results) >= len(cases):
                break
            results.append(_interruption(report))
            if len(results) == len(cases):
                break
        assert cases is not None
        joined = [{**case, **result} for case, result in zip(cases, results, strict=False)]
        return {"errors": [], **report, "cases": cases, "results": joined}


def _interruption(report: Message) -> Message:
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
