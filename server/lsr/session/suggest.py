"""Inline suggestions while typing. Nothing here runs a test."""

import dataclasses
import re

from lsr.core.cancel import Cancel
from lsr.core.protocols import Draw, Model, Prefix
from lsr.source.lines import ends_in_string
from lsr.source.text import split_lines, with_unix_newlines

_LONGEST_SUGGESTION = 48
_WINDOW_LINES = 20
_LONGEST_LINE = 200
_SEEN_AFTER = 300
_SENTENCE = re.compile(r"[A-Z]\w*( [\w',`]+){3,}[.:]")


def window(text: str, offset: int) -> tuple[str, str]:
    """The text around the cursor. Its start moves in steps, so that the KV cache stays valid."""
    lines = split_lines(with_unix_newlines(text[:offset]) + "|")
    first = max(0, (len(lines) - _WINDOW_LINES // 2) // _WINDOW_LINES * _WINDOW_LINES)
    before = "".join(line[-_LONGEST_LINE:] for line in lines[first:])[:-1]
    return before, with_unix_newlines(text[offset : offset + _SEEN_AFTER])


def tidy(text: str, before: str, after: str) -> str:
    """Keep a suggestion to code that the file does not have yet."""
    typed = before.rpartition("\n")[2]
    rest = after.partition("\n")[0].strip()
    if not ends_in_string(before + text.partition("```")[0]):
        text = text.partition("```")[0]
    text = text.rstrip()
    line = (typed + text).strip()
    line_above = before.split("\n")[-2:-1]
    line_below = [each for each in after.split("\n")[1:] if each.strip()][:1]
    if line in map(str.strip, line_above + line_below) or _SENTENCE.fullmatch(line):
        return ""
    if rest:
        # The editor has closed the brackets already: stop where the suggestion would close them.
        cuts = (at for at in range(len(text)) if text.startswith(rest[0], at))
        cut = next((at for at in cuts if _is_balanced(text[:at])), None)
        text = text[:cut] if _is_balanced(text[:cut]) else ""
    return text


def _is_balanced(text: str) -> bool:
    return all(
        text.count(opening) == text.count(closing) for opening, closing in ("()", "[]", "{}")
    )


@dataclasses.dataclass
class _Line:
    """The likeliest rest of a line, as far as it is written."""

    source: object
    prefix: Prefix
    text: bytes = b""
    length: int = 0
    is_whole: bool = False

    def extend(self, model: Model) -> None:
        draw = None if model.gives_probabilities else Draw(temperature=0, top_p=1, seed=0)
        (top,) = model.next_tokens([dataclasses.replace(self.prefix, draw=draw)])
        if top:
            token = top[0][0]
            forced = self.prefix.forced
            self.prefix = Prefix((*self.prefix.tokens, token.id), forced[len(token.piece) :])
            self.text += token.piece[len(forced) :]
            self.length += 1
            is_long = self.length >= _LONGEST_SUGGESTION
            self.is_whole = not token.piece or b"\n" in self.text or is_long


class Suggester:
    def __init__(self) -> None:
        # The text before and after the cursor, and what was offered there.
        self._last = "", "", ""
        self._line: _Line | None = None

    def remembered(self, text: str, offset: int) -> str:
        """What is left of the last suggestion, if the user has been typing along it."""
        before, after, offered = self._last
        typed = text[len(before) : offset]
        is_along = text[:offset].startswith(before) and text[offset:] == after
        return offered[len(typed) :] if is_along and offered.startswith(typed) else ""

    def suggest(self, model: Model, text: str, offset: int, cancel: Cancel) -> str:
        """Stopped early, it gives the whole words so far; the next call goes on from there."""
        before, after = window(text, offset)
        if self._line is None or self._line.source != (model, before, after):
            self._line = _Line((model, before, after), model.encode_cursor(before, after))
        line = self._line
        while not line.is_whole and not cancel.is_set():
            line.extend(model)
        written = line.text.decode(errors="ignore").partition("\n")[0]
        offered = tidy(written if line.is_whole else re.sub(r"\w+$", "", written), before, after)
        if line.is_whole:
            self._last = text[:offset], text[offset:], offered
            model.stop_writing()
        return offered
