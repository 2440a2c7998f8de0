"""What the server, the worker and the worker's children say to one another.

Each message has a `kind`. The server sends a `Request`. A session, or the listener in a plain run,
tells the worker one `Event` after another. The worker adds them up to a `Report`, and sends that
in a `Reply`.
"""

from __future__ import annotations

from typing import Literal, TypedDict, Union

Outcome = Literal["passed", "failed", "skipped", "timeout", "crashed"]
End = Literal[
    "done",
    "ready",  # A warm session waits for candidates.
    "unswappable",  # It cannot: candidates need a new import.
    "mismatch",  # This one candidate needs a new import.
    "cold",  # There is no warm session any more.
    "unstarted",
    "stopped",  # A plain run has shown the failure that it was to look for.
    "out-of-time",
    "timeout",
    "crashed",
]
# Stop at the first sure failure: "failure"; or at a prefix's first marker too: "unwritten".
Until = Literal["", "failure", "unwritten"]
# Which earlier tests run too, for the state that they leave: "shared" is those of the same file
# that use one of the same objects.
Context = Literal["", "shared", "file", "all"]
# What to note of each test: the values and names that it uses, or the lines or functions that it
# runs, its calls or its checks. With "stand-ins", a stub gives a value that agrees with everything.
Observe = Literal["", "values", "lines", "functions", "calls", "checks", "stand-ins"]
# The test runner that a plain run starts.
RunnerName = Literal["pytest", "django", "unittest"]
# The exception that a plain run offers as a builtin, if its body is a tripwire.
TRIPWIRE_NAME = "LsrTripwire"
MOST_STUBS = 4096
# The variable that holds, as JSON, those of the workspace's own file.
FROM_ENV_FILE = "LSR_FROM_ENV_FILE"


class Config(TypedDict):
    """The worker's one argument."""

    root: str
    scratch: str
    read: list[str]
    write: list[str]
    network: bool
    fork: bool
    layers: list[str]
    hidden: list[str]  # The names of the user's environment variables that tests do not get.
    outermost: str  # The widest folder that pytest's root may be.
    pytest_options: list[str]  # The worker fills this in.
    child: bool  # A one-shot session, started in place of a fork.


# Requests: from the server to the worker, which passes them on to a child.


class FunctionPlace(TypedDict):
    """The function under test."""

    path: str
    line: int  # Of the `def`, in the overlaid text.
    saved_first_line: int  # Of the first decorator or else the `def`, as the file stands.
    saved_line: int  # Of the `def`, as the file stands.
    first_statement: int  # Its line, in the overlaid text.
    name: str
    qualname: str
    docstring: str
    doctest_options: list[str]
    module: str
    import_root: str


class Collect(TypedDict):
    """Which texts to import, and which tests to take from them."""

    texts: dict[str, str]  # Laid over the files at these paths.
    new_files: list[str]  # Those of the texts that are not on disk yet.
    target: FunctionPlace
    stubs: dict[str, list[tuple[int, int]]]  # In some of those texts: each one's line and number.
    # What the user's command would be: `manage.py test` with this script, or else pytest.
    manage: str
    arguments: list[str]
    # Files to collect although their names or places are not pytest's.
    extra: list[str]
    # Unless `whole`, only these files are imported. Without pytest they are the whole suite too.
    files: list[str]
    whole: bool
    keys: list[str] | None
    context: Context
    docstring: bool
    exclude: list[str]
    unloadable: list[str]  # Files and folders whose import has hung or ended the process.
    secrets: list[str]  # Files that the body may not read.


class Swap(TypedDict):
    """Other code for the function that is already imported."""

    source: str
    imports: list[str]
    any_kind: bool  # Whether a generator or a coroutine may replace a plain function, or back.


class Trial(TypedDict):
    """Calls to make in place of the tests. Each body's outcomes come as one test's result."""

    bodies: list[Swap]
    calls: list[tuple[str, str]]  # Two expressions: one that prepares, and the call.
    exact: int  # The outcomes of so many bodies are wanted in full.
    seconds: float  # For each body.
    is_hurried: bool  # Whether to count lines, and give up a long call.


class Limits(TypedDict):
    """How to run the tests, and when to stop."""

    deadline: float  # For each test, in seconds.
    deadlines: dict[str, float]  # For the keys that have their own.
    import_timeout: float
    ends: float  # When to give up, by the wall clock; 0 for never.
    tripwire: bool
    until: Until
    most_failures: int  # Stop after more than this many; -1 for never.
    # Keys and files to run first, in this order. In a plain run: the keys that `until` is for.
    likely: list[str]
    # After the first call and the likely keys, go on for only this many seconds; 0 for all tests.
    linger: float
    observe: Observe
    trial: Trial | None
    only: list[str]  # If any, the ids of the tests to run, beside those that give context.
    done: list[int]  # The numbers of the tests that an earlier, interrupted run has done.


class FreshRequest(TypedDict):
    """Import the workspace, and run the tests."""

    kind: Literal["fresh"]
    collect: Collect
    limits: Limits


class WarmRequest(TypedDict):
    """Import the workspace, collect the tests, and wait for candidates."""

    kind: Literal["warm"]
    collect: Collect
    limits: Limits


class ListRequest(TypedDict):
    """Collect the tests, and run none."""

    kind: Literal["list"]
    collect: Collect
    limits: Limits


class SwapRequest(TypedDict):
    """Fork from the warm session, and run the tests on other code."""

    kind: Literal["swap"]
    swap: Swap
    limits: Limits


class PlainRequest(TypedDict):
    """Run the project's own command on the texts, with nothing instrumented."""

    kind: Literal["plain"]
    runner: RunnerName
    hash_seed: str  # Empty for Python's own, random one.
    collect: Collect
    limits: Limits


SessionRequest = Union[FreshRequest, WarmRequest, ListRequest]
Request = Union[SessionRequest, SwapRequest, PlainRequest]


# What is known of one test. The server also makes records that have only a few of these keys.


class Argument(TypedDict):
    name: str  # The parameter's.
    prefix: str  # A keyword and "=", or nothing.
    literal: str


class _SeedCall(TypedDict):
    setup: list[str]  # Statements that make `self`.
    arguments: list[Argument]


class Seed(_SeedCall, total=False):
    """A call that a test made."""

    opaque: str  # The type that keeps it from being written down.
    gave: str
    raised: bool
    is_lazy: bool  # It gave an iterator.
    changed: list[str]  # Parameters, and attributes as `self.NAME`.
    constants: dict[str, list[float | str]]  # Those that the function names; in the first seed.


class Gave(TypedDict, total=False):
    """The outcome of one call in a trial. It is empty if that says nothing about the body."""

    text: str  # The repr, or "raises ValueError".
    literal: str  # An expression that equals it.
    error: str  # The exception's class, or its nearest base that can be imported.
    is_unreadable: bool  # Then `text` only serves to compare.
    lines: list[int]
    prints: bool


class Check(TypedDict):
    """An assertion that a test made after it had called the function."""

    statement: str  # With values in place of variables.
    stands_alone: bool  # It can be read without the rest of the test.
    expects_an_error: bool
    call: str  # The latest call of the function, with its real arguments.
    passed: bool
    outcome: str  # If it failed: such as "gave 3", or "raised KeyError: 'a'".
    closeness: float  # Of what it gave to what was expected, from 0 to 1.


class Failure(TypedDict, total=False):
    """Of a test, or of a file that does not load."""

    path: str
    message: str
    error: str  # The exception's type.
    # The innermost place of the project in its traceback: the file, the line and the function.
    origin: tuple[str, int, str]
    stopped_by: int  # The number of the stub that raised.
    refusal: str  # What the sandbox has withheld: "write", "read", "network", "env" or "".
    variables: list[str]  # Hidden ones that the workspace has asked for.


class CaseListing(TypedDict, total=False):
    """What collecting tells of a test."""

    id: str
    key: str  # The id without parameters.
    line: int
    number: int  # Its place among the collected tests.
    ordinal: int  # And among those with its key.
    is_context: bool  # It runs only for the state that it leaves.
    shares: list[str]  # The fixtures and globals that outlive it.


class CaseResult(TypedDict, total=False):
    """How a test ended."""

    outcome: Outcome
    seconds: float
    called: bool  # It reached the function.
    escaped: bool  # It started a Python that no candidate can be laid over.
    unwritten: bool  # It ran a prefix up to its marker.
    is_red: bool  # In a plain run: it makes the command fail.
    xfail: str  # The reason on its mark, which the outcome disregards.
    held: list[int]  # Of the docstring's examples, those that give what they show.


class CaseEvidence(TypedDict, total=False):
    """What a failed test shows."""

    statement: str
    expected: str
    actual: str
    output: str
    raised: str  # The type of an exception that came from the body.
    raised_on: int  # Lines of the body count from its first statement, which is 0.


class CaseObservations(TypedDict, total=False):
    """What `Limits` asked for, with `observe` or `trial`."""

    lines: list[int]  # Of the body.
    functions: list[tuple[str, int, str]]  # Each one's file, first line and name.
    values: dict[str, str]
    seeds: list[Seed]
    gave: list[Gave]
    checks: list[Check]
    last_call: str


class CaseStubs(TypedDict, total=False):
    """The workspace's other stubs that a test met."""

    # By their numbers: the stubs that it reached, and those that the body did.
    stubs: list[int]
    helpers: list[int]
    steered_to: list[int]  # Those of `stubs` that another result of the function might avoid.
    # The server fills these in: the stubs that it waits for, and whether that is only a guess.
    waits_for: list[str]
    may_not_wait: bool


class CaseRecord(CaseListing, CaseResult, Failure, CaseEvidence, CaseObservations, CaseStubs):
    """A collected test, how it ended, or both."""


# Events: from a session or a plain run to the worker. The event after each must come within the
# import's timeout, unless it names another deadline.


class ImportBegan(TypedDict):
    kind: Literal["import-began"]
    path: str


class ImportFailed(TypedDict):
    kind: Literal["import-failed"]
    failure: Failure


class ImportsSeen(TypedDict):
    """What the imports so far have shown of the function."""

    kind: Literal["imports-seen"]
    callers: list[tuple[str, int]]  # The files and lines that call it as they are imported.
    other_copy: str  # The file that its module came from, if that is not the edited one.


class Collected(TypedDict):
    kind: Literal["collected"]
    cases: list[CaseRecord]


class CaseBegan(TypedDict):
    kind: Literal["case-began"]
    number: int
    deadline: float


class PlainCaseBegan(TypedDict):
    kind: Literal["plain-case-began"]
    id: str


class DeadlineSet(TypedDict):
    kind: Literal["deadline-set"]
    deadline: float
    # Until the function is called, the next event may then take as long as an import.
    is_setting_up: bool


class NamesSeen(TypedDict):
    kind: Literal["names-seen"]
    global_names: list[str]  # Those that exist where the function runs.


class LiteralsMade(TypedDict):
    """Of the names in seeds and literals: each one's module, and each enum's members."""

    kind: Literal["literals-made"]
    origins: dict[str, str]
    members: dict[str, list[str]]
    defaults: dict[str, dict[str, str]]  # By class or function: the arguments that are left out.


class CaseEnded(TypedDict):
    kind: Literal["case-ended"]
    result: CaseRecord


class Lingering(TypedDict):
    kind: Literal["lingering"]
    seconds_left: float  # For the whole run.


class RunEnded(TypedDict):
    kind: Literal["run-ended"]
    end: End


class CandidateForked(TypedDict):
    kind: Literal["candidate-forked"]
    pid: int


class CandidateReaped(TypedDict):
    kind: Literal["candidate-reaped"]
    exit: int
    is_dirty: bool  # It has written in the workspace's throw-away layer.


class HooksFinished(TypedDict):
    kind: Literal["hooks-finished"]
    is_vetoed: bool  # Something other than a test has failed the command.


class InputsRead(TypedDict):
    """What a plain run depends on besides its code."""

    kind: Literal["inputs-read"]
    variables: list[str]  # Hidden ones that the workspace has asked for.
    asked_in: list[tuple[str, str]]  # Those that a file has looked up itself, each with that file.
    opened: list[str]  # Data files of the workspace.


class CommandExited(TypedDict):
    kind: Literal["command-exited"]
    status: int
    last_words: str  # The end of its output.


Event = Union[
    ImportBegan,
    ImportFailed,
    ImportsSeen,
    Collected,
    CaseBegan,
    PlainCaseBegan,
    DeadlineSet,
    NamesSeen,
    LiteralsMade,
    CaseEnded,
    Lingering,
    RunEnded,
    CandidateForked,
    CandidateReaped,
    HooksFinished,
    InputsRead,
    CommandExited,
]


# Replies: from the worker to the server.


class Interruption(TypedDict, total=False):
    """Where a run had got to, and what ended it. It explains a hang or a crash."""

    importing: str  # The file whose import has begun, or "" once all are collected.
    running: int  # The number of the last test that has begun.
    begun: str  # In a plain run, its id.
    called: bool  # Whether that test or import has called the function.
    timeout: float  # The deadline that was missed.
    exit: int  # The status of the session, or of its candidate.


class SessionFindings(TypedDict, total=False):
    """Of an instrumented run. The events explain these."""

    import_callers: list[tuple[str, int]]
    other_copy: str
    global_names: list[str]
    origins: dict[str, str]
    members: dict[str, list[str]]
    defaults: dict[str, dict[str, str]]
    is_dirty: bool


class CommandFindings(TypedDict, total=False):
    """Of a plain run. The events explain these."""

    status: int
    last_words: str
    is_vetoed: bool
    variables: list[str]
    asked_in: list[tuple[str, str]]
    opened: list[str]


class Report(Interruption, SessionFindings, CommandFindings):
    """The sum of one run's events."""

    end: End
    cases: list[CaseRecord]
    results: list[CaseRecord]
    errors: list[Failure]


def new_report(end: End) -> Report:
    return {"end": end, "cases": [], "results": [], "errors": []}


class Hello(TypedDict):
    """What the worker has found where it runs."""

    python: str
    pytest: str  # Its version, or "" without it.
    layers: list[str]


class WorkerStarted(TypedDict):
    kind: Literal["started"]
    hello: Hello


class RunProgressed(TypedDict):
    """Only a plain run tells this."""

    kind: Literal["progressed"]
    done: int
    total: int


class RunReported(TypedDict):
    kind: Literal["reported"]
    report: Report


Reply = Union[WorkerStarted, RunProgressed, RunReported]
