"""A rollout of a model that only chats: the lines and the bodies that its reply has so far."""

import textwrap

from lsr.core.protocols import REPLY_BEGINS, REPLY_IS_CUT, Insight
from lsr.search.tokens import Place
from lsr.source.lines import body_lines, reindent
from lsr.source.snippets import FENCE

CUT_BY_THE_SERVER = "the server ended the reply"
_QUOTED_LENGTH = 160


class Reply:
    def __init__(self, indent: str) -> None:
        self._indent = indent
        self._whole_lines = ""
        self._fences = 0
        self._handed_out: set[str] = set()
        self.text = ""
        self.is_cut = False
        # Those of the function's latest definition, as the tree holds them.
        self.lines: list[str] = []
        self.bodies: list[str] = []

    def read(self, place: Place, insight: Insight, *, ended: bool) -> None:
        _, _, written = place.text.rpartition(REPLY_BEGINS)
        self.is_cut = written.endswith(REPLY_IS_CUT) or place.is_full
        self.text = written.removesuffix(REPLY_IS_CUT).decode(errors="ignore")
        whole_lines = self.text[: self.text.rfind("\n") + 1]
        if whole_lines != self._whole_lines:
            self._whole_lines = whole_lines
            draft = reindent(insight.draft_in(whole_lines), self._indent)
            self.lines, _ = body_lines(draft, self._indent, ended=True)
        # A body is tested when its fence closes, since the prose after it can take long.
        fences = len(FENCE.findall(self.text))
        if ended or fences != self._fences:
            self._fences = fences
            self.bodies = insight.bodies_in(self.text, ended=ended)

    @property
    def has_news(self) -> bool:
        return not self._handed_out.issuperset(self.bodies)

    def take_bodies(self) -> list[str]:
        """Those that no earlier call has given. The last comes first, as it may be a correction."""
        new = [body for body in reversed(self.bodies) if body not in self._handed_out]
        self._handed_out.update(new)
        return new

    @property
    def why_it_has_no_body(self) -> str:
        """A sentence, for the last of some replies without one."""
        if self.is_cut:
            return "The server cut the last one short, so raise its limit on tokens or its context."
        said = textwrap.shorten(self.text, _QUOTED_LENGTH, placeholder=" ...")
        return f"The last one was {said!r}."
