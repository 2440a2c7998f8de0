"""One body as it is being written, and the rules for where it ends."""

import re
from dataclasses import dataclass, field

from lsr.core.protocols import Draw, Feedback
from lsr.search.tokens import Place
from lsr.search.tree import Node
from lsr.source.helpers import Lacking, definitions_in, with_helpers
from lsr.source.lines import body_lines, leaves_a_bracket_open, reindent

# A model is stuck once so many bytes are one stretch, three times or more, but for its numbers.
_STUCK_BYTES = 800
_LOOK_EVERY = 16
CUT_BY_THE_CONTEXT = "the model's context was full"
CUT_BY_REPEATING = "the model kept repeating itself"
_CUT_BY_A_BRACKET = "the model left a bracket open"


@dataclass(eq=False)
class Rollout:
    node: Node  # Its next line hangs under this.
    place: Place
    indent: str
    text: str = ""  # The whole lines so far, the context included.
    temperature: float = 0.0
    # The temperature applies once its place is so many tokens long.
    greedy_until: int = 0
    feedback: Feedback | None = None
    # How likely the way here was; `lsr` ranks what it leaves untried by this.
    weight: float = 1.0
    # Where the likeliest token was taken since the last line.
    passed: list[Place] = field(default_factory=list)
    is_over: bool = False
    # Why it was ended before the model had ended it, or "".
    cut: str = ""
    draw: Draw | None = None
    # Once it is over: the body, unindented, with what the model has defined for it further down.
    program: str = ""

    @property
    def samples(self) -> bool:
        return self.temperature > 0 and self.place.length >= self.greedy_until

    def take_line(self, lacking: Lacking) -> str | None:
        """The next logical line, if it is whole. The last one may be empty."""
        rest = self.place.text.decode(errors="ignore")[len(self.text) :]
        lines, is_over = body_lines(rest, self.indent, ended=self.place.is_end)
        line = "".join(lines[:1])
        if not is_over and is_stuck(self.place):
            self.cut = CUT_BY_REPEATING
        if not (lines or is_over) and leaves_a_bracket_open(rest):
            self.cut = _CUT_BY_A_BRACKET
            line = rest.rpartition("\n")[0] + "\n"
        if len(lines) <= 1 and (is_over or self.cut):
            program = self._with_helpers(reindent(self.text + line), rest[len(line) :], lacking)
            if program is None:
                return None
            self.program = program
            self.is_over = True
        elif not lines:
            return None
        self.text += line
        return line

    def _with_helpers(self, body: str, below: str, lacking: Lacking) -> str | None:
        """None while the body lacks a name that the model may yet define."""
        if not lacking(body):
            return body
        definitions, is_over = definitions_in(below, ended=self.place.is_end)
        program = with_helpers(body, definitions, lacking)
        is_whole = program != body and not lacking(program)
        return program if is_whole or is_over or self.cut or is_stuck(self.place) else None


def is_stuck(place: Place) -> bool:
    if len(place.text) < _STUCK_BYTES or place.length % _LOOK_EVERY:
        return False
    tail = re.sub(rb"\d+", b"0", place.text[-_STUCK_BYTES:])
    periods = range(1, len(tail) // 3 + 1)
    return len(tail) == 1 or any(tail[period:] == tail[:-period] for period in periods)
