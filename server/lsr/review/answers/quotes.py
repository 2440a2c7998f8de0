"""Giving new lines the quotation marks that their file prefers."""

import io
import re
import tokenize
from collections.abc import Sequence


def with_quotes_of(text: str, lines: Sequence[str]) -> list[str]:
    """With double quotes, unless most strings of the text have single ones."""
    code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", text)
    strings = re.findall(r"'[^'\n]*'|\"[^\"\n]*\"", code)
    single = [string for string in strings if string.startswith("'")]
    if 2 * len(single) > len(strings):
        return list(lines)
    return [_with_double_quotes(line) for line in lines]


def _with_double_quotes(line: str) -> str:
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(line).readline))
    except tokenize.TokenError:
        return line
    for token in reversed(tokens):
        found = re.fullmatch("(b?)'([^\"]*)'", token.string)
        if token.type == tokenize.STRING and found:
            prefix, content = found.groups()
            _, start = token.start
            _, end = token.end
            line = f'{line[:start]}{prefix}"{content}"{line[end:]}'
    return line
