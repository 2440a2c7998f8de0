"""The `lsr/...` messages and the commands' results.

`scripts/generate.py` writes the extension's `protocol.ts` from these types. Their fields are
named as on the wire.
"""

from typing import Literal, NotRequired, TypedDict

from lsprotocol.types import TextEdit

from lsr.api import Code, State
from lsr.api.setup import ModelEntry

CommandStatus = Literal[
    "passed",
    "failed",
    "unconfirmed",
    "no-tests",
    "no-model",
    "unverified",
    "cancelled",
    "stale",
    "ok",
    "error",
]


class Position(TypedDict):
    line: int
    character: int


class CommandTarget(TypedDict):
    uri: str
    position: Position
    tests: NotRequired[list[str]]
    exclude: NotRequired[list[str]]
    name: NotRequired[str]


class NotRunItem(TypedDict):
    id: str
    reason: str


class WarningItem(TypedDict):
    kind: str
    line: int
    message: str


class ExampleItem(TypedDict):
    call: str
    outcome: str
    why: str
    shown: str
    others: list[str]


class QuestionItem(TypedDict):
    example: ExampleItem
    answer: Literal["", "right", "wrong", "skip"]
    claim: str
    test: str
    isSaved: bool


class FailureItem(TypedDict):
    id: str
    uri: str
    line: int
    statement: str
    expected: str
    actual: str
    message: str
    cases: list[str]


class ResultItem(TypedDict):
    id: str
    name: str
    uri: str
    line: int
    state: State
    label: str
    message: str
    code: NotRequired[Code]
    hasBody: bool
    isInAPlan: bool
    change: str
    failures: list[FailureItem]
    warnings: list[WarningItem]
    questions: list[QuestionItem]
    isOutdated: bool
    note: str
    answers: int


class ResultList(TypedDict):
    results: list[ResultItem]


class FunctionOutcome(TypedDict):
    target: str
    status: CommandStatus
    message: str


class ChoiceItem(TypedDict):
    target: str
    diff: str


class ChangedFile(TypedDict):
    uri: str
    text: str
    isNew: bool


class CommandResult(TypedDict):
    status: CommandStatus
    message: str
    code: NotRequired[Code]
    result: NotRequired[str]
    results: NotRequired[list[str]]
    needs: NotRequired[list[str]]
    refusals: NotRequired[list[str]]
    passed: NotRequired[int]
    total: NotRequired[int]
    notRun: NotRequired[list[NotRunItem]]
    warnings: NotRequired[list[WarningItem]]
    examples: NotRequired[list[ExampleItem]]
    functions: NotRequired[list[FunctionOutcome]]
    choices: NotRequired[list[ChoiceItem]]
    files: NotRequired[list[ChangedFile]]
    name: NotRequired[str]
    tests: NotRequired[list[str]]
    models: NotRequired[list[ModelEntry]]
    chosen: NotRequired[str]
    configFile: NotRequired[str]
    logFile: NotRequired[str]


class SearchProgress(TypedDict):
    uri: str
    version: int | None
    name: str
    state: Literal["running", "finished", "dismissed"]
    label: str
    verified: bool
    passed: int
    total: int
    candidates: int
    secondsLeft: int
    edits: list[TextEdit]
    lines: list[int]
    warnings: list[WarningItem]
    examples: list[ExampleItem]
    result: str
    questions: list[QuestionItem]
    isOutdated: bool
    note: str
    answers: int


class TreeRow(TypedDict):
    id: int
    parent: int | None
    line: str
    reward: float | None
    stale: bool
    visits: int
    refinedFrom: str
    cut: str
    best: bool
    writing: bool


class Tree(TypedDict):
    name: str
    nodes: list[TreeRow]


class TestOutcome(TypedDict):
    id: str
    outcome: str
    message: str


class NodeDetails(TypedDict):
    id: int
    program: str
    summary: str
    canTake: bool
    tests: list[TestOutcome]
