"""Plain runs: the project's own test command, on the edited texts and with nothing instrumented."""

import contextlib
import functools
import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsr.core.ids import is_within
from lsr.core.verdict import NotRun, Program
from lsr.judge.run.outcomes import Outcomes, has_failed
from lsr.judge.run.runner import RunLimits, Runner, TestFilter, count_from_the_top, interruption
from lsr.judge.run.worker import Worker
from lsr.workspace.interpreter import find_interpreter
from lsr.workspace.roots import outermost
from lsr.workspace.siblings import Sibling
from lsr_sandbox.messages import TRIPWIRE_NAME, CaseRecord, Failure, PlainRequest, Report, Runs

# As a body, this shows which tests reach the function, also where it is compiled.
TRIPWIRE = Program(f"raise {TRIPWIRE_NAME}\n")
# A test of unknown length has this many times `test_timeout` before it counts as hung.
PATIENCE = 60
_FOUND_NO_TESTS = 5  # The exit status of both pytest and unittest.
_LAST_LINES = 2
_COMPLAINT = re.compile(r"(?i)(error|warning|exception): |^FAIL ")
_ROUTINE = re.compile(
    r"\[ *\d+%]$| in [\d.]+s\b|^OK\b"
    r"|^(platform|rootdir|configfile|plugins|collected|test session)\b"
)


@dataclass(frozen=True)
class PlainLimits:
    deadlines: Mapping[str, float] = field(default_factory=dict)
    seconds: float = 0  # For all of it; 0 is no limit.
    until_failure_of: Collection[str] = ()
    hash_seed: str = ""


@dataclass
class PlainRun:
    # A file that does not load, or "." for a command that does not start, is a failure too.
    results: list[CaseRecord] = field(default_factory=list)
    # Tests that never had their turn.
    unfinished: list[CaseRecord] = field(default_factory=list)
    # The command's last words, if it fails for something other than a test.
    complaint: str = ""
    is_vetoed: bool = False  # By a hook.
    is_out_of_time: bool = False
    is_stopped: bool = False
    variables: list[str] = field(default_factory=list)
    asked_in: list[tuple[str, str]] = field(default_factory=list)
    opened: list[Path] = field(default_factory=list)

    @functools.cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.results)

    @property
    def is_green(self) -> bool:
        return not (self.complaint or self.unfinished or any(map(has_failed, self.results)))

    def add(self, other: "PlainRun") -> None:
        """A test that two commands run counts once, and fails if it does under either."""
        known = {each["id"]: each for each in self.results}
        known |= {r["id"]: r for r in other.results if r["id"] not in known or has_failed(r)}
        self.results = list(known.values())
        self.unfinished += other.unfinished
        self.complaint = self.complaint or other.complaint
        self.is_vetoed |= other.is_vetoed
        self.is_out_of_time |= other.is_out_of_time
        self.is_stopped |= other.is_stopped
        self.variables += other.variables
        self.asked_in += other.asked_in
        self.opened += other.opened


def run_plainly(
    runner: Runner, wanted: TestFilter, program: Program | None, limits: PlainLimits
) -> PlainRun:
    """Each command that has some of the wanted tests, one after the other."""
    ends = time.time() + limits.seconds if limits.seconds else 0
    whole = PlainRun()
    for place, runs, part in _commands(runner, wanted):
        run = _run(place, runs, part, program, limits, ends)
        if place is not runner:
            _rename(run, place, runner)
        whole.add(run)
        if run.is_stopped:
            break
    for result in whole.results:
        result["called"] = bool(result.get("called"))
    count_from_the_top(whole.results, program.body if program else runner.function.body)
    return whole


def _commands(runner: Runner, wanted: TestFilter) -> Iterator[tuple[Runner, Runs, TestFilter]]:
    yield from _own_commands(runner, wanted)
    for sibling in runner.siblings or ():
        files = [path for path in sibling.files if wanted.whole or path in wanted.files]
        files = [p for p in files if not is_within(runner.workspace.relative(p), wanted.exclude)]
        if not files:
            continue
        with _runner_in(sibling, runner) as place:
            exclude = tuple(_moved(name, runner, place) for name in wanted.exclude)
            yield from _own_commands(place, TestFilter(tuple(files), exclude=exclude))


def _own_commands(runner: Runner, wanted: TestFilter) -> Iterator[tuple[Runner, Runs, TestFilter]]:
    command = runner.command
    has_pytest = bool(runner.worker.hello["pytest"])
    runs: Runs = "django" if command.manage else "pytest" if has_pytest else "unittest"
    tests = replace(wanted, files=tuple(filter(runner.covers, wanted.files)), docstring=False)
    files: tuple[Path, ...] = ()
    if tests.whole or tests.files:
        yield runner, runs, tests
        names = {path: runner.workspace.relative(path) for path in command.loaded}
        kept = (path for path in names if not is_within(names[path], tests.exclude))
        files = tuple(path for path in kept if tests.whole or path in tests.files)
    if files or wanted.docstring:
        yield runner, "unittest", replace(wanted, files=files, whole=False)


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
        place = Runner(sibling.index, command, runner.path, runner.function, worker)
        place.cancel = runner.cancel
        place.secrets = runner.secrets
        yield place


def _moved(name: str, source: Runner, goal: Runner) -> str:
    """A test's id, as it is spelled from another workspace's root."""
    file, separator, rest = name.partition("::")
    path = Path(os.path.normpath(source.workspace.root / file))
    return goal.workspace.relative(path) + separator + rest


def _rename(run: PlainRun, place: Runner, runner: Runner) -> None:
    for result in (*run.results, *run.unfinished):
        result["id"] = _moved(result["id"], place, runner)
        result["key"] = _moved(result["key"], place, runner)
        run.opened.append(Path(result["path"]))


def _run(
    runner: Runner,
    runs: Runs,
    wanted: TestFilter,
    program: Program | None,
    limits: PlainLimits,
    ends: float,
) -> PlainRun:
    patience = PATIENCE * runner.worker.settings.test_timeout
    run_limits = RunLimits(
        patience,
        dict(limits.deadlines),
        import_timeout=patience,
        ends=ends,
        tripwire=program == TRIPWIRE,
        until="failure" if limits.until_failure_of else "",
        likely=tuple(limits.until_failure_of),
    )
    request = PlainRequest(
        kind="plain",
        runner=runs,
        hash_seed=os.environ.get("PYTHONHASHSEED", limits.hash_seed),
        collect=runner.plain_collect(wanted, program),
        limits=run_limits.message(),
    )
    return _read(runner, runner.worker.ask(request, runner.cancel))


def _read(runner: Runner, report: Report) -> PlainRun:
    cases = {case["id"]: case for case in report["cases"]}
    seen = Counter[str]()
    for case in cases.values():
        seen[case["key"]] += 1
        case["ordinal"] = seen[case["key"]]
    results: dict[str, CaseRecord] = {}
    for result in report["results"]:  # One for each phase and subtest, and a failure stays.
        known = results.get(result["id"])
        if not (known and (has_failed(known) or known.get("is_red"))):
            results[result["id"]] = {"seconds": 0, **cases.get(result["id"], {}), **result}
    for error in report["errors"]:
        path = Path(error["path"] or runner.workspace.root)
        results.setdefault(runner.workspace.relative(path), _unloaded(runner, path, error))
    run = PlainRun(
        is_out_of_time=report["end"] == "out-of-time",
        is_vetoed=report.get("is_vetoed", False),
        is_stopped=report["end"] == "stopped",
        variables=report.get("variables", []),
        asked_in=[(name, file) for name, file in report.get("asked_in", [])],
        opened=[Path(each) for each in report.get("opened", [])],
    )
    if cut := _cut_short(runner, report, cases, results):
        results[cut["id"]] = cut
    run.results = list(results.values())
    run.unfinished = [case for case in cases.values() if case["id"] not in results]
    if run.is_out_of_time and not cases:
        run.unfinished = [CaseRecord(id=".", key=".", path=str(runner.workspace.root))]
    is_red = any(each.get("is_red") for each in run.results)
    is_unexplained = report.get("status", 0) not in (0, _FOUND_NO_TESTS) and not is_red
    if run.is_vetoed or is_unexplained:
        run.complaint = _last_words(report)
    return run


def _cut_short(
    runner: Runner, report: Report, cases: dict[str, CaseRecord], results: dict[str, CaseRecord]
) -> CaseRecord | None:
    """The test or the import that has hung, or has ended the command."""
    if report["end"] in ("out-of-time", "stopped"):
        return None
    has_exited = report["end"] == "done"
    ending: Report = (
        {**report, "end": "crashed", "exit": report["status"]} if has_exited else report
    )
    begun = report.get("begun", "")
    stuck = report.get("importing", "")
    if begun in cases and (begun not in results or not has_exited):
        return {**cases[begun], **interruption(ending), "is_red": True}
    has_started = cases or results or report.get("status") in (0, _FOUND_NO_TESTS)
    if has_exited and has_started and not stuck:
        return None
    message = _last_words(report) if has_exited and report["last_words"].strip() else ""
    failure = Failure(message=message or interruption(ending)["message"])
    return _unloaded(runner, Path(stuck or runner.workspace.root), failure)


def _unloaded(runner: Runner, path: Path, failure: Failure) -> CaseRecord:
    name = runner.workspace.relative(path)
    reason = runner.index.decoding_error(path) or f"It cannot be loaded: {failure['message']}"
    result = CaseRecord(id=name, key=name, outcome="failed", is_red=True, seconds=0)
    return {**result, **failure, "path": str(path), "message": str(reason)}


def _last_words(report: Report) -> str:
    """Its errors; or else its last line, unless that only sums the tests up."""
    lines = [
        " ".join(line.strip("=!-_ ").split()) for line in report.get("last_words", "").splitlines()
    ]
    lines = [line for line in lines if line and not _ROUTINE.search(line)]
    errors = [line for line in lines if _COMPLAINT.search(line)]
    said = " ".join(errors[-_LAST_LINES:] or lines[-1:])[:300]
    return f"exit status {report.get('status')}" + (f": {said}" if said else "")


def reasons_for(run: PlainRun, runner: Runner) -> Iterator[NotRun]:
    """For the tests that never had their turn."""
    seconds = runner.worker.settings.confirm_timeout
    reason = "The test command ended before it; mend what ended it, or leave that out."
    if run.is_out_of_time:
        reason = (
            f"The suite was stopped after {seconds:g} s; raise `confirm_timeout`, or set it to 0."
        )
    return (NotRun(case["id"], reason) for case in run.unfinished)
