"""What a search needs from the outside: a writer of code and a judge of it.

The writer deals in *written text*: the body as it stands in the prompt, indentation included.
The judge deals in unindented bodies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from lsr.core.verdict import Attempt

# "deviate" follows what is written to the most promising turn that no stream has taken, and is
# greedy from there.
Decoding = Literal["greedy", "sample", "deviate"]


@dataclass(frozen=True)
class Brief:
    """What the model is told about one function."""

    name: str
    tests: tuple[str, ...]
    # Imports, helpers and the enclosing class, down to the line above the function.
    preamble: str
    signature: str
    docstring: str
    indent: str


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.8
    top_p: float = 0.95
    max_tokens: int = 320
    seed: int = 0


@dataclass(frozen=True)
class Feedback:
    """An earlier attempt's written text, and how it failed.

    Without the text, the task is put anew, together with the failure.
    """

    text: str | None
    failure: str


@dataclass(frozen=True)
class Request:
    """Continue `context` to the end of the body."""

    context: str = ""
    mode: Decoding = "sample"
    feedback: Feedback | None = None
    # Whether the stream may be left unfinished when it grows long. A later one can resume it.
    may_park: bool = False


@dataclass(frozen=True)
class Line:
    """A stream's next logical line. The last one may be empty."""

    stream: int
    text: str
    last: bool = False
    parked: bool = False  # The stream ends here, but its body does not.


@dataclass(frozen=True)
class Branch:
    """One of the likeliest next tokens."""

    text: str
    probability: float
    last: bool


class Writer(Protocol):
    @property
    def indent(self) -> str:
        """The indentation of the body's top-level statements."""

    @property
    def width(self) -> int:
        """How many streams it takes to keep the engine busy."""

    @property
    def tokens(self) -> int:
        """Tokens evaluated so far, the prompt included."""

    def start(self, request: Request) -> int:
        """Add a stream, at any time, and return its id."""

    def stop(self, stream: int, retire: bool = False) -> None:
        """End a stream. With `retire`, no stream deviates through its lines so far."""

    def advance(self) -> list[Line]:
        """Write for a moment. Gives at most one line per stream, and maybe none."""

    def alternatives(self, contexts: Sequence[str], count: int) -> list[list[Branch]] | None:
        """The likeliest next tokens after each context, or None while the prompt is being read.

        Raises LsrError on an engine that does not give probabilities.
        """


class Judge(Protocol):
    def judge(self, body: str) -> Attempt:
        """Run the tests on a whole body."""

    def meaning(self, code: str) -> str:
        """A key shared by bodies that are certain to behave alike."""

    def dooms(self, prefix: str) -> str:
        """Why every body that starts with `prefix` fails, or "" if one may pass."""


class Engine(Protocol):
    @property
    def gives_probabilities(self) -> bool: ...

    def load(self) -> None:
        """Get ready, if `close` or a crash has unloaded the model."""

    def writer(self, brief: Brief, sampling: Sampling) -> Writer: ...

    def continuation(self, before: str, after: str) -> tuple[str, bool]:
        """Work for a moment on the line at the cursor: the text so far, and whether it is whole."""

    def forget(self) -> None:
        """Drop cached prompts, so that the next run starts cold."""

    def close(self) -> None: ...
