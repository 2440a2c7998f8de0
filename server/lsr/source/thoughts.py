"""The thought with which some models begin a reply."""

import re

_TAG = "think|thinking|thought|reasoning"
# Most models use a tag. The others are Mistral's, Gemma's and gpt-oss's.
_OPENING = rf"<(?:{_TAG})>|\[THINK\]|<\|channel>thought|<\|channel\|>analysis"
_CLOSING = rf"</(?:{_TAG})>|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>"
_BEGINS = re.compile(rf"\s*(?:{_OPENING})")
_ENDS = re.compile(_CLOSING)
# A template may have opened the thought. Within a line, these words could be a string in the code.
_ENDS_ON_ITS_OWN_LINE = re.compile(rf"^(?:{_CLOSING})$", re.MULTILINE)
_EMPTY = re.compile(rf"\s*(?:{_OPENING})\s*(?:{_CLOSING})\s*")


def begins_a_thought(reply: str) -> bool:
    return bool(_BEGINS.match(reply))


def is_an_empty_thought(text: str) -> bool:
    return bool(_EMPTY.fullmatch(text))


def after_the_thought(reply: str) -> str:
    """It is "" while the model is still thinking."""
    end = _ENDS_ON_ITS_OWN_LINE.search(reply)
    if not begins_a_thought(reply):
        return reply[end.end() :] if end else reply
    end = end or _ENDS.search(reply)
    return reply[end.end() :] if end else ""
