"""What the server, the worker and its sessions say to one another."""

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
# runs, or its calls. With "stand-ins", a stub gives a value that agrees with everything.
Observe = Literal["", "values", "lines", "functions", "calls", "stand-ins"]
Runs = Literal["pytest", "django", "unittest"]
# The exception that a plain run offers as a builtin, if its body is a tripwire.
TRIPWIRE_NAME = "LsrTripwire"
MOST_STUBS = 4096
# The variable that holds, as JSON, those of the workspace's own file.
FROM_ENV_FILE = "LSR_FROM_ENV_FILE"
# The variable that tells a plain run's command from the Pythons that it starts.
LISTENS = "LSR_LISTENS"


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


class Hello(TypedDict):
    python: str
    pytest: str  # Its version, or "" without it.
    layers: list[str]


class FunctionPlace(TypedDict):
    path: str
    line: int  # Of the `def`, in the overlaid text.
    lines: list[int]  # Of the first decorator and of the `def`, as the file stands.
    first_statement: int  # Its line, in the overlaid text.
    name: str
    qualname: str
    docstring: str
    doctest_options: list[str]
    module: str
    import_root: str


class Collect(TypedDict):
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
    source: str
    imports: list[str]
    any_kind: bool


class Trial(TypedDict):
    """Calls to make in place of the tests. Each body's outcomes come as one test's result."""

    bodies: list[Swap]
    calls: list[tuple[str, str]]  # Two expressions: one that prepares, and the call.
    exact: int  # The outcomes of so many bodies are wanted in full.
    seconds: float  # For each body.
    is_hurried: bool  # Whether to count lines, and give up a long call.


class Argument(TypedDict):
    name: str  # The parameter's.
    prefix: str  # A keyword and "=", or nothing.
    literal: str


class _Call(TypedDict):
    setup: list[str]  # Statements that make `self`.
    arguments: list[Argument]


class Seed(_Call, total=False):
    """A call that a test made."""

    opaque: str  # The type that keeps it from being written down.
    gave: str
    raised: bool
    is_lazy: bool  # It gave an iterator.
    changed: list[str]  # Parameters, and attributes as `self.NAME`.


class Gave(TypedDict, total=False):
    text: str  # The repr, or "raises ValueError".
    literal: str  # An expression that equals it.
    error: str  # The exception's class, or its nearest base that can be imported.
    is_unreadable: bool  # Then `text` only serves to compare.
    lines: list[int]
    prints: bool


class Limits(TypedDict):
    deadline: float
    deadlines: dict[str, float]
    import_timeout: float
    ends: float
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


class SessionRequest(TypedDict):
    """`fresh` imports the workspace and runs the tests; `warm` collects and waits; `list` ends."""

    kind: Literal["fresh", "warm", "list"]
    collect: Collect
    limits: Limits


class PlainRequest(TypedDict):
    """Run the project's own command on the texts, with nothing instrumented."""

    kind: Literal["plain"]
    runner: Runs
    hash_seed: str  # Empty for Python's own, random one.
    collect: Collect
    limits: Limits


class SwapRequest(TypedDict):
    """Fork from the warm session, and run the tests on other code."""

    kind: Literal["swap"]
    swap: Swap
    limits: Limits


class Failure(TypedDict, total=False):
    path: str
    message: str
    refusal: str
    error: str  # The exception's type.
    # The innermost place of the project in its traceback: the file, the line and the function.
    origin: tuple[str, int, str]
    stopped_by: int  # The number of the stub that raised.
    variables: list[str]  # Hidden ones that the workspace has asked for.


class CaseRecord(Failure, total=False):
    """A collected test, how it ended, or both."""

    id: str
    key: str
    number: int  # Its place among the collected tests.
    ordinal: int  # And among those with its key.
    line: int
    is_context: bool
    shares: list[str]  # The fixtures and globals that outlive it.
    outcome: Outcome
    called: bool
    escaped: bool  # It started a Python that no candidate can be laid over.
    unwritten: bool
    is_red: bool  # In a plain run: it makes the command fail.
    seconds: float
    statement: str
    expected: str
    actual: str
    raised: str
    output: str
    # Lines of the body count from its first statement, which is 0.
    raised_on: int
    lines: list[int]
    functions: list[tuple[str, int, str]]  # Each one's file, first line and name.
    values: dict[str, str]
    held: list[int]  # Of the docstring's examples, those that give what they show.
    seeds: list[Seed]
    gave: list[Gave]
    xfail: str  # The reason on its mark, which the outcome disregards.
    # By their numbers: the stubs that it reached, and those that the body did.
    stubs: list[int]
    helpers: list[int]
    steered_to: list[int]  # Those of `stubs` that another result of the function might avoid.
    # The server fills these in: the stubs that it waits for, and whether that is only a guess.
    waits_for: list[str]
    may_not_wait: bool


class Report(TypedDict, total=False):
    """A session sends it in parts, and the worker sends their sum."""

    hello: Hello
    end: End
    cases: list[CaseRecord]
    results: list[CaseRecord]
    errors: list[Failure]
    importing: str
    import_callers: list[tuple[str, int]]
    other_copy: str
    global_names: list[str]  # Those that exist where the function runs.
    # Of the names in seeds and literals: each one's module, and each enum's members.
    origins: dict[str, str]
    members: dict[str, list[str]]
    deadline: float  # For the next part.
    is_setting_up: (
        bool  # Until the function is called, the next part may take as long as an import.
    )
    seconds_left: float  # For the whole run.
    running: int  # The number of the test that has begun.
    begun: str  # In a plain run, its id.
    progress: tuple[int, int]  # The tests done, and all. The worker sends this before the sum.
    called: bool  # By the test that was interrupted.
    variables: list[str]  # Hidden ones that the workspace has asked for.
    asked_in: list[tuple[str, str]]  # Those that a file has looked up itself, each with that file.
    opened: list[str]  # Data files of the workspace that were read.
    is_dirty: bool  # The candidate has written in the workspace's throw-away layer.
    timeout: float  # The deadline that was missed.
    pid: int
    reaped: bool
    exit: int
    swapped: bool
    # Of a plain run's command: its exit status, the end of its output, and whether something
    # other than a test has failed it.
    status: int
    last_words: str
    is_vetoed: bool


Request = Union[SessionRequest, PlainRequest, SwapRequest]


def new_report(end: End) -> Report:
    return {"end": end, "cases": [], "results": [], "errors": []}
