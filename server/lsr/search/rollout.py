"""One body as it is being written, and the rules for where it ends."""

import itertools
import re
from dataclasses import dataclass, field

from lsr.core.protocols import Draw, Feedback, Insight
from lsr.search.reply import CUT_BY_THE_SERVER, Reply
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
    # Set if the model only chats. The place's text is then a whole reply.
    reply: Reply | None = None

    @property
    def samples(self) -> bool:
        return self.temperature > 0 and self.place.length >= self.greedy_until

    @property
    def is_a_bodiless_reply(self) -> bool:
        return self.is_over and self.reply is not None and not self.program

    def take_line(self, insight: Insight) -> str | None:
        """The next logical line, if it is whole. The last one may be empty."""
        if self.place.is_full:
            self.cut = CUT_BY_THE_CONTEXT
        if self.reply:
            return self._take_line_of(self.reply, insight)
        rest = self.place.text.decode(errors="ignore")[len(self.text) :]
        lines, is_over = body_lines(rest, self.indent, ended=self.place.is_end)
        line = "".join(lines[:1])
        if not is_over and is_stuck(self.place):
            self.cut = CUT_BY_REPEATING
        if not (lines or is_over) and leaves_a_bracket_open(rest):
            self.cut = _CUT_BY_A_BRACKET
            line = rest.rpartition("\n")[0] + "\n"
        if len(lines) <= 1 and (is_over or self.cut):
            body = reindent(self.text + line)
            program = self._with_helpers(body, rest[len(line) :], insight.lacking)
            if program is None:
                return None
            self.program = program
            self.is_over = True
        elif not lines:
            return None
        self.text += line
        return line

    def _take_line_of(self, reply: Reply, insight: Insight) -> str | None:
        if is_stuck(self.place):
            self.cut = CUT_BY_REPEATING
        has_ended = self.place.is_end or bool(self.cut)
        reply.read(self.place, insight, ended=has_ended)
        draft = "".join(reply.lines)
        if not draft.startswith(self.text):  # It has begun another version.
            self.text = ""
            *_, self.node = self.node.lineage()
        ends = itertools.accumulate(map(len, reply.lines))
        if end := next((each for each in ends if each > len(self.text)), 0):
            line = draft[len(self.text) : end]
            self.text += line
            return line
        if not has_ended:
            return None
        self.is_over = True
        self.program = reply.bodies[-1] if reply.bodies else ""
        if reply.is_cut and not self.place.is_full:
            self.cut = CUT_BY_THE_SERVER
        return ""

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
