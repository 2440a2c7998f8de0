"""How near a wrong value is to the right one, and where the two part."""

from __future__ import annotations

import difflib
import re
from typing import Any

_MOST_WORDS = 400
_SHOWN = 70
_LEAD = 25


def closeness(actual: str, expected: str) -> float:
    """From 0 to 1, by the words and signs that their texts share."""
    first, second = (re.findall(r"\w+|\W", text)[:_MOST_WORDS] for text in (actual, expected))
    return difflib.SequenceMatcher(None, first, second, autojunk=False).ratio()


def first_difference(actual: Any, expected: Any, path: str = "result") -> str:
    """For values too long to compare by eye. It is "" where there is no one place to point at."""
    if type(actual) is not type(expected):
        return ""
    if isinstance(actual, str):
        pairs = enumerate(zip(actual, expected))
        same = next((at for at, (a, b) in pairs if a != b), min(len(actual), len(expected)))
        part = slice(max(0, same - _LEAD), same + _SHOWN - _LEAD)
        return f"{path} has {actual[part]!r} in place of {expected[part]!r}"
    if isinstance(actual, dict) and actual.keys() == expected.keys():
        places = list(expected)
    elif isinstance(actual, (list, tuple)):
        places = list(range(min(len(actual), len(expected))))
    else:
        return ""
    for place in places:
        if actual[place] != expected[place]:
            return _at(actual[place], expected[place], f"{path}[{place!r}]")
    return f"{path} has {len(actual)} items, not {len(expected)}"


def _at(actual: Any, expected: Any, path: str) -> str:
    is_long = max(len(repr(actual)), len(repr(expected))) > _SHOWN
    inner = first_difference(actual, expected, path) if is_long else ""
    return inner or f"{path} is {repr(actual)[:_SHOWN]}, not {repr(expected)[:_SHOWN]}"
