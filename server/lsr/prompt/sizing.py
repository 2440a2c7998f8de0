"""How many tokens a prompt may take: a share of what the model can read within the budget."""

import math

from lsr.core.settings import Settings

_SHARE = 0.2
_SMALLEST = 400
# It leaves room to write in a context of 4,096 tokens, which many servers have.
_LARGEST = 2500
_UNTIL_MEASURED = 600
_STEP = 100


def prompt_size(settings: Settings, speed: float | None) -> int:
    """`speed` is in tokens read each second, and None if it is not known yet."""
    if settings.prompt_tokens >= 0:
        return settings.prompt_tokens
    by_time = _SHARE * speed * settings.budget if speed else _UNTIL_MEASURED
    by_tokens = _SHARE * (settings.tokens or math.inf)
    size = max(_SMALLEST, min(by_time, by_tokens, _LARGEST))
    return int(size // _STEP * _STEP)
