"""Logical lines and indentation, for code that may be unfinished.

`tokenize` gives up on unfinished code and is too slow to run after every token.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass


def _string_patterns(quote: str, name: str) -> str:
    """Triple-quoted and plain strings. A named group matches where the text ends inside one."""
    inside_triple = rf"(?:[^\\{quote}]|\\.|{quote}(?!{quote * 2}))*+"
    triple = rf"{quote * 3}{inside_triple}(?:{quote * 3}|(?P<open_triple_{name}>\\?\Z))"
    plain = rf"{quote}(?:[^\\{quote}\n]|\\.)*+(?:{quote}|(?P<open_{name}>\\?\Z)|)"
    return f"{triple}|{plain}"


_STRINGS = _string_patterns('"', "double") + "|" + _string_patterns("'", "single")
# A string, a comment, a continued line, a bracket or a newline.
_TOKEN = re.compile(rf"{_STRINGS}|#[^\n]*|\\\n|[()\[\]{{}}\n]", re.DOTALL)
# A string, a comment, a bracket or a colon.
_HEADER_TOKEN = re.compile(rf"{_STRINGS}|#[^\r\n]*|[()\[\]{{}}:]", re.DOTALL)
_OPENING = "([{"
_CLOSING = ")]}"
_STEP = "    "
_DEF = re.compile(r"[ \t]*(async[ \t]+)?def[ \t]")
_LINE_END = re.compile(r"(?<=:)[ \t]*(#|\r|\n|\Z)")
_ONLY_A_STATEMENT = re.compile(r"\s*(def|return|raise|while|elif|try|import)[ :]")
_FINAL_STATEMENT = re.compile(r"(return|raise)\b")


@dataclass(frozen=True)
class PhysicalLine:
    """Its text includes the newline, if there is one."""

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


def indentation_of(line: str) -> str:
    """As Python counts it: a form feed starts the count again."""
    space = line[: len(line) - len(line.lstrip(" \t\f"))]
    return space.rpartition("\f")[2]


def rows(text: str) -> Iterator[PhysicalLine]:
    start = 0
    depth = 0
    in_string = False
    continues = False
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in _OPENING:
            depth += 1
        elif token in _CLOSING:
            depth = max(0, depth - 1)
        elif "\n" in token:
            closes = token == "\n" and depth == 0
            for newline in re.finditer("\n", token):
                end = match.start() + newline.end()
                yield PhysicalLine(text[start:end], in_string, continues, closes)
                start = end
                in_string = token[0] in "\"'"
                continues = not closes
    if start < len(text):
        yield PhysicalLine(text[start:], in_string, continues, closes=False)


def ends_in_string(text: str) -> bool:
    return any(token.lastgroup for token in _TOKEN.finditer(text))


def leaves_a_bracket_open(text: str) -> bool:
    """Whether a line inside brackets starts as only a statement can."""
    inside = (row for row in rows(text) if row.continues and not row.in_string)
    return any(_ONLY_A_STATEMENT.match(row.text) for row in inside)


def without_comments(text: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0].startswith("#") else token[0], text)


def comments_in(text: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(text) if token[0].startswith("#")]


def colon_after(text: str, start: int) -> int:
    """The offset just past the colon that ends the `def` or `class` header at `start`."""
    depth = 0
    for match in _HEADER_TOKEN.finditer(text, start):
        token = match[0]
        if token in _OPENING:
            depth += 1
        elif token in _CLOSING:
            depth -= 1
        elif token == ":" and depth == 0:
            return match.end()
    return len(text)


def bodiless_headers(text: str) -> Iterator[int]:
    """The offset just past the colon of each `def` that no body follows."""
    at = 0
    header_end = None  # Of the previous statement, if that was a `def` with nothing on its line.
    header_indent = 0
    for row in rows(text):
        if row.starts_statement:
            if header_end is not None and len(row.indent) <= header_indent:
                yield header_end
            header_end = _end_of_bare_header(text, at) if _DEF.match(row.text) else None
            header_indent = len(row.indent)
        at += len(row.text)
    if header_end is not None:
        yield header_end


def _end_of_bare_header(text: str, start: int) -> int | None:
    end = colon_after(text, start)
    return end if _LINE_END.match(text, end) else None


def body_lines(text: str, indent: str, *, ended: bool = False) -> tuple[list[str], bool]:
    """The whole logical lines at the start of a written body, and whether the body is over.

    Blank lines and comments go with the next statement. `ended` says that no text will follow.
    """
    if ended and not text.endswith("\n"):
        text += "\n"
    lines: list[str] = []
    pending = ""
    statement = ""
    for row in rows(text):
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
            pending = ""
            statement = ""
    return lines, ended


def reindent(text: str, base: str = "", unit: str = _STEP) -> str:
    """Put top-level statements at `base`, a `unit` deeper per block. Strings stay as they are."""
    if not text.strip():
        return ""
    result: list[str] = []
    levels: list[str] = []
    # The indentation of the latest statement, as it was and as it becomes.
    old = ""
    new = ""
    all_rows = list(rows(text))
    for number, row in enumerate(all_rows):
        code = row.text[len(row.indent) :]
        if row.in_string:
            result.append(row.text)
        elif not code.strip():
            result.append("\n")
        elif row.continues:
            result.append(new + _continuation_indent(row, old, unit) + code)
        elif row.starts_statement:
            old = indentation_of(row.text)
            depth = _enter_level(levels, old)
            # An inconsistent dedent must stay a syntax error.
            new = base + (" " if depth is None else unit * depth)
            result.append(new + code)
        else:
            later = (each.indent for each in all_rows[number:] if each.starts_statement)
            depth = _depth_of_comment(row, levels, next(later, old))
            result.append(base + unit * depth + code)
    return "".join(result).strip("\n") + "\n"


def _continuation_indent(row: PhysicalLine, statement_indent: str, unit: str) -> str:
    """What it has beyond its statement's. Only whole steps are converted to the new unit."""
    if not row.indent.startswith(statement_indent):
        return ""
    extra = row.indent[len(statement_indent) :]
    steps, rest = divmod(len(extra), len(_STEP))
    is_aligned_by_hand = rest or "\t" in extra
    return extra if is_aligned_by_hand else unit * steps


def _depth_of_comment(row: PhysicalLine, levels: list[str], next_indent: str) -> int:
    """A comment that lines up with no open block goes with the next statement."""
    indent = row.indent if row.indent in levels else next_indent
    return _enter_level(levels.copy(), indent) or 0


def _enter_level(levels: list[str], indent: str) -> int | None:
    """Open or close blocks in `levels`. Gives the depth, or None for an inconsistent dedent."""
    if not levels or len(indent.expandtabs()) > len(levels[-1].expandtabs()):
        levels.append(indent)
    elif indent in levels:
        del levels[levels.index(indent) + 1 :]
    else:
        return None
    return len(levels) - 1


def rows_above_the_code(body: str) -> int:
    """How many comments and blank lines stand before its first statement."""
    return next((number for number, row in enumerate(rows(body)) if row.starts_statement), 0)
