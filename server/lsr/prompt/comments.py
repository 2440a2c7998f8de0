"""What the comments in a stub tell the model."""

import re

from lsr.source.function import Function

_NO_ADVICE = re.compile(
    r"(?i)^(todo|fixme)\b:?\s*(implement( (this|me))?\.?$)?|^(noqa|type:|pragma|pylint:).*"
)


def advice_in(function: Function) -> list[str]:
    """The words of a stub's comments, other than a bare reminder to write it."""
    if not function.is_stub:
        return []
    return [_words_of(comment) for comment in function.comments if not is_reminder(comment)]


def is_reminder(comment: str) -> bool:
    """Whether it says no more than "TODO", or is meant for a tool."""
    return not _words_of(comment)


def _words_of(comment: str) -> str:
    return _NO_ADVICE.sub("", comment.strip("# ")).strip()
