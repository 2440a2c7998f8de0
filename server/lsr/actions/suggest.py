"""Inline suggestions while typing, and a head start for a search. Nothing here runs a test."""

import re
from collections.abc import Callable

from lsr.actions.briefing import brief, tests_to_show
from lsr.actions.job import Job
from lsr.core.protocols import Engine, Line, Request, Sampling, Writer
from lsr.source.lines import ends_in_string, reindent
from lsr.source.text import split_lines, with_unix_newlines
from lsr.testing.index import Index

_WINDOW_LINES = 20
_LONGEST_LINE = 200
_SEEN_AFTER = 300


def window(text: str, offset: int) -> tuple[str, str]:
    """The text around the cursor. Its start moves in steps, so that the KV cache stays valid."""
    lines = split_lines(with_unix_newlines(text[:offset]) + "|")
    first = max(0, (len(lines) - _WINDOW_LINES // 2) // _WINDOW_LINES * _WINDOW_LINES)
    before = "".join(line[-_LONGEST_LINE:] for line in lines[first:])[:-1]
    return before, with_unix_newlines(text[offset : offset + _SEEN_AFTER])


def tidy(text: str, before: str, after: str) -> str:
    """Keep a suggestion to code that the file does not have yet."""
    typed, rest = before.rpartition("\n")[2], after.partition("\n")[0].strip()
    if not ends_in_string(before + text.partition("```")[0]):
        text = text.partition("```")[0]
    text = text.rstrip()
    line = (typed + text).strip()
    neighbours = [*before.split("\n")[-2:-1], *[n for n in after.split("\n")[1:] if n.strip()][:1]]
    if line in map(str.strip, neighbours) or re.fullmatch(r"[A-Z]\w*( [\w',`]+){3,}[.:]", line):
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


class Suggester:
    def __init__(self) -> None:
        self._last = "", "", ""  # The text before and after the cursor, and what was offered.

    def remembered(self, text: str, offset: int) -> str:
        """What is left of the last suggestion, if the user has been typing along it."""
        before, after, offered = self._last
        typed = text[len(before) : offset]
        is_along = text[:offset].startswith(before) and text[offset:] == after
        return offered[len(typed) :] if is_along and offered.startswith(typed) else ""

    def suggest(
        self, engine: Engine, text: str, offset: int, should_stop: Callable[[], bool]
    ) -> str:
        """Stopped early, it gives the whole words so far; the next call goes on from the cache."""
        before, after = window(text, offset)
        line, is_whole = "", False
        while not is_whole and not should_stop():
            line, is_whole = engine.continuation(before, after)
        offered = tidy(line if is_whole else re.sub(r"\w+$", "", line), before, after)
        if is_whole:
            self._last = text[:offset], text[offset:], offered
        return offered


def read_ahead(job: Job, index: Index, engine: Engine, should_stop: Callable[[], bool]) -> None:
    """Evaluate the stub's prompt now, so that a search finds it in the KV cache."""
    function = job.function()
    briefing = brief(job, function, index, tests_to_show(job, function, index, None))
    writer = engine.writer(briefing, Sampling())
    while not should_stop() and writer.alternatives([""], 1) is None:
        pass


def first_line(writer: Writer, should_stop: Callable[[], bool]) -> str:
    """The likeliest first line, unindented. The search will find it already written."""
    stream, lines = writer.start(Request(mode="greedy")), list[Line]()
    while not lines and not should_stop():
        lines = writer.advance()
    writer.stop(stream)
    return reindent(lines[0].text) if lines else ""
