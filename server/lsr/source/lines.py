"""Logical lines and indentation, for code that may be unfinished.

`tokenize` gives up on unfinished code and is too slow to run after every token.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_STRINGS = "|".join(
    [
        *(rf"{q * 3}(?:[^\\{q}]|\\.|{q}(?!{q * 2}))*+(?:{q * 3}|(?P<open3{n}>\\?\Z))"
          for n, q in enumerate("\"'")),
        *(rf"{q}(?:[^\\{q}\n]|\\.)*+(?:{q}|(?P<open1{n}>\\?\Z)|)" for n, q in enumerate("\"'")),
    ]
)  # fmt: skip
_TOKEN = re.compile(rf"{_STRINGS}|#[^\n]*|\\\n|[()\[\]{{}}\n]", re.DOTALL)
_DEF = re.compile(r"[ \t]*(async[ \t]+)?def[ \t]")
_LINE_END = re.compile(r"(?<=:)[ \t]*(#|\r|\n|\Z)")
_FINAL_STATEMENT = re.compile(r"(return|raise)\b")


@dataclass(frozen=True)
class Row:
    """A physical line, with its newline if it has one."""

    text: str
    in_string: bool  # It starts inside a string.
    continues: bool  # It starts inside a string or brackets, or after a backslash.
    closes: bool  # Its newline ends a statement, a comment or a blank line.

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t\f"))]

    @property
    def starts_statement(self) -> bool:
        return not self.continues and self.text.lstrip()[:1] not in ("", "#")


def rows(text: str) -> Iterator[Row]:
    start = depth = 0
    in_string = continues = False
    for token in _TOKEN.finditer(text):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth = max(0, depth - 1)
        elif "\n" in token[0]:
            for newline in re.finditer("\n", token[0]):
                end = token.start() + newline.end()
                closes = token[0] == "\n" and depth == 0
                yield Row(text[start:end], in_string, continues, closes)
                start = end
                in_string = token[0][0] in "\"'"
                continues = not closes
    if start < len(text):
        yield Row(text[start:], in_string, continues, False)


def ends_in_string(text: str) -> bool:
    return any(token.lastgroup for token in _TOKEN.finditer(text))


def without_comments(text: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0].startswith("#") else token[0], text)


def comments_in(text: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(text) if token[0].startswith("#")]


def colon_after(text: str, start: int) -> int:
    """The offset just past the colon that ends the `def` or `class` header at `start`."""
    depth = 0
    for token in re.compile(rf"{_STRINGS}|#[^\r\n]*|[()\[\]{{}}:]", re.DOTALL).finditer(
        text, start
    ):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == ":" and depth == 0:
            return token.end()
    return len(text)


def bodiless_headers(text: str) -> Iterator[int]:
    """The offset just past the colon of each `def` that no body follows."""
    at = 0
    waiting = None
    for row in rows(text):
        if row.starts_statement:
            if waiting and len(row.indent) <= waiting[1]:
                yield waiting[0]
            is_header = _DEF.match(row.text)
            end = colon_after(text, at) if is_header else 0
            waiting = (end, len(row.indent)) if end and _LINE_END.match(text, end) else None
        at += len(row.text)
    if waiting:
        yield waiting[0]


def body_lines(text: str, indent: str, *, ended: bool = False) -> tuple[list[str], bool]:
    """The whole logical lines at the start of a written body, and whether the body is over.

    Blank lines and comments go with the next statement. `ended` says that no text will follow.
    """
    lines: list[str] = []
    pending = statement = ""
    for row in rows(text + "\n" if ended and not text.endswith("\n") else text):
        if row.starts_statement:
            if not row.text.startswith(indent) or row.text.lstrip().startswith("`"):
                return lines, True
            statement = row.text[len(indent) :]
        elif not row.in_string and row.text.startswith("```"):
            return lines, True
        pending += row.text
        if row.closes and statement:
            lines.append(pending)
            if _FINAL_STATEMENT.match(statement):
                return lines, True
            pending = statement = ""
    return lines, ended


def reindent(text: str, base: str = "", unit: str = "    ") -> str:
    """Put top-level statements at `base`, a `unit` deeper per block. Strings stay as they are."""
    result: list[str] = []
    levels: list[str] = []
    old = new = ""
    every = list(rows(text))
    for number, row in enumerate(every):
        code = row.text[len(row.indent) :]
        if row.in_string:
            result.append(row.text)
        elif not code.strip():
            result.append("\n")
        elif row.continues:
            extra = row.indent[len(old) :] if row.indent.startswith(old) else ""
            aligned = len(extra) % 4 or "\t" in extra
            result.append(new + (extra if aligned else unit * (len(extra) // 4)) + code)
        elif row.starts_statement:
            old = row.indent.rpartition("\f")[2]
            depth = _enter_level(levels, old)
            # An inconsistent dedent must stay a syntax error.
            new = base + (unit * depth if depth >= 0 else " ")
            result.append(new + code)
        else:
            following = next((r.indent for r in every[number:] if r.starts_statement), old)
            depth = _enter_level([*levels], row.indent if row.indent in levels else following)
            result.append(base + unit * max(depth, 0) + code)
    return "".join(result).strip("\n") + "\n" if text.strip() else ""


def _enter_level(levels: list[str], indent: str) -> int:
    if not levels or len(indent.expandtabs()) > len(levels[-1].expandtabs()):
        levels.append(indent)
    elif indent in levels:
        del levels[levels.index(indent) + 1 :]
    else:
        return -1
    return len(levels) - 1


def rows_above_the_code(body: str) -> int:
    """How many comments and blank lines stand before its first statement."""
    return next((number for number, row in enumerate(rows(body)) if row.starts_statement), 0)
