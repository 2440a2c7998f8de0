"""When two outcomes count as the same."""

import re
from collections.abc import Iterable

from lsr_sandbox.messages import Gave


def is_same(first: Gave, second: Gave) -> bool:
    """Floats that differ only by rounding are the same."""
    if _rounded(first["text"]) == _rounded(second["text"]):
        return True
    return "literal" in first and first["literal"] == second.get("literal")


def distinct(outcomes: Iterable[Gave]) -> tuple[Gave, ...]:
    """Those that can be shown, each once."""
    found: list[Gave] = []
    for gave in outcomes:
        if "is_unreadable" not in gave and not any(is_same(gave, each) for each in found):
            found.append(gave)
    return tuple(found)


def _rounded(text: str) -> str:
    if "." not in text or "'" in text:
        return text
    return re.sub(r"\d+\.\d+(e[-+]\d+)?", lambda number: f"{float(number[0]):.9g}", text)
