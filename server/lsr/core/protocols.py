"""What a search needs from the outside: a model and a judge.

The model deals in *written text*: the body as it stands in the prompt, indentation included.
The judge deals in unindented bodies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from lsr.core.cancel import Cancel
from lsr.core.verdict import Attempt

Notify = Callable[[str], None]
# A local model numbers its tokens. A server's are known only by their text.
TokenId = int | bytes


Chat = list[dict[str, str]]
# In the pieces of a model that only chats. A reply cannot be resumed, so it may begin again.
REPLY_BEGINS = b"\0"
REPLY_IS_CUT = b"\1"
# The id of an end that a server's full context has forced.
CONTEXT_IS_FULL = b"\2"


@dataclass(frozen=True)
class Feedback:
    """An earlier attempt's written text, and how it failed.

    Without the text, the task is put anew, together with the failure.
    """

    text: str | None
    failure: str


class Wording(Protocol):
    """The words for one function, which `lsr.prompt` chooses. Equal ones give equal prompts."""

    @property
    def name(self) -> str: ...

    @property
    def indent(self) -> str:
        """That of the body's statements."""

    def conversation(self, feedback: Feedback | None) -> tuple[Chat, str]:
        """The turns so far, and the start of the answer, which ends where the body begins."""

    def chat(self, feedback: Feedback | None) -> Chat:
        """The same for a model whose answer cannot be begun for it."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class Prompt:
    context: Wording
    feedback: Feedback | None = None
    # The whole lines with which the body starts.
    written: str = ""


@dataclass(frozen=True)
class Draw:
    """Asks a server to choose the next token itself. One seed is one completion."""

    temperature: float
    top_p: float
    seed: int


@dataclass(frozen=True)
class Prefix:
    tokens: tuple[TokenId, ...]
    # Token healing: the end of the text, which the next tokens must spell. Line ends fall inside
    # tokens, so a prompt that simply stopped after its newline would be one that the model has
    # never seen.
    forced: bytes = b""
    draw: Draw | None = None


class Token(NamedTuple):
    id: TokenId
    piece: bytes  # Empty for a token that ends the text.

    def fits(self, forced: bytes) -> bool:
        return not forced or (
            bool(self.piece) and (self.piece.startswith(forced) or forced.startswith(self.piece))
        )


# Tokens and their logits, best first. Never empty.
NextTokens = list[tuple[Token, float]]


class Reading(NamedTuple):
    """A token of a given text, as if the model had written it, and what else it might have."""

    piece: bytes
    log_chance: float
    others: tuple[tuple[bytes, float], ...]


class Model(Protocol):
    @property
    def gives_probabilities(self) -> bool:
        """If not, every prefix needs a `draw`."""

    @property
    def can_draw(self) -> bool:
        """Whether a prefix may have a `draw`. The answer is then the one token that was drawn."""

    @property
    def only_chats(self) -> bool:
        """Then it goes on from no given line, and writes a whole reply with a body somewhere."""

    @property
    def spare_cores(self) -> int:
        """How many of this machine's cores it leaves free while it works."""

    @property
    def context(self) -> float:
        """The most tokens that a prefix may have."""

    @property
    def evaluated(self) -> int:
        """A running count of tokens, prompts included."""

    def width(self, finished: int) -> int:
        """How many prefixes to ask for at once, in a search that has finished so many rollouts.

        An easy function needs only the first, which runs alone unless more rows cost little.
        """

    def encode(self, prompt: Prompt, cancel: Cancel | None = None) -> Prefix:
        """The prompt up to the end of its written lines, or else of the first indentation."""

    def encode_cursor(self, before: str, after: str) -> Prefix:
        """The text around a cursor, for a suggestion."""

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        """Work for a moment. None means: not yet, ask again. What is not asked again is dropped.

        With `cancel` it may work for longer, which is quicker; a stop then loses that work.
        """

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        """The prompt's written lines, in one pass. Empty if it cannot read them."""

    def stop_writing(self) -> None:
        """Nothing more is wanted for now. A server would otherwise write on."""

    def forget(self) -> None:
        """Drop cached prompts, so that the next search starts cold."""

    def close(self) -> None: ...


class Insight:
    """Hints that save tokens and test runs. They never decide a pass. This one knows nothing."""

    def is_worth_a_run(self, body: str) -> bool:
        return bool(body)

    def lacking(self, body: str) -> set[str]:
        """The names that it uses and that nothing defines."""
        return set()

    def draft_in(self, reply: str) -> str:
        """The whole lines that a chat reply has so far for the function, unindented."""
        return ""

    def bodies_in(self, reply: str, *, ended: bool) -> list[str]:
        """The whole ones that a chat reply has for the function, in their order."""
        return []

    def mends(self, body: str, attempt: Attempt) -> bool:
        """Whether the body may pass the first test that the attempt fails."""
        return True

    def suspicion(self, attempt: Attempt) -> dict[int, float]:
        """For each line that a failing test runs, from 0: up to 1 if few passing tests do."""
        return {}


class Judge(Protocol):
    @property
    def insight(self) -> Insight: ...

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        """Run the chosen tests on a whole body. If `patient`, each gets its full deadline.

        It may stop once the reward is sure to be below `to_beat`.
        """

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        """Whether `judge` would have to wait for tests in the background. It may start them."""

    def confirm(self, attempt: Attempt) -> Attempt:
        """The whole suite's verdict on a pass. What fails is among the chosen tests from now on."""

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        """Whether a failure depends on how the tests were run, which has then been changed.

        Only if it `is_patient` may it wait for a slow suite.
        """

    def canonical_key(self, code: str) -> str:
        """A key shared by bodies that are certain to behave alike."""

    def prune_reason(self, prefix: str) -> str:
        """Why every body that starts with `prefix` fails, or "" if one may pass."""
