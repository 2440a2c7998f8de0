"""Recognising the words with which an author says that a function is meant to stay empty."""

import re
from collections.abc import Iterable

_SAYS_HOOK = re.compile(
    r"(?i)^(an? )?(\w+ )?(hook|extension point)\b(?= *($|[:,;(-]|(for|that|which|to|called|run)\b))"
    r"|\bsubclass(es)? (may|can|should)\b|\b(for|in|by) (a )?subclass(es)?\b"
    r"|^override\b.* (to|if)\b|^(\w+ )?(to )?be overridden\b|\bunless overridden\b"
)
_SAYS_IDLE = re.compile(r"(?i)\b(do(es)? nothing|no-?op|intentionally (left )?(empty|blank))\b")
_CONDITION = re.compile(r"(?i)\b(if|when|unless|otherwise|else|or|for|on)\b")


def describes_a_hook(docstring: str, comments: Iterable[str]) -> bool:
    texts = [" ".join(docstring.split())]
    texts += [comment.lstrip("# ") for comment in comments]
    sentences = [sentence.strip() for text in texts for sentence in text.split(".")]
    return any(_SAYS_HOOK.search(each) or _says_always_idle(each) for each in sentences)


def _says_always_idle(sentence: str) -> bool:
    """A function that "does nothing if the list is empty" has work to do in the other cases."""
    return bool(_SAYS_IDLE.search(sentence)) and not _CONDITION.search(sentence)
