"""How fast each model has read prompts on this machine, kept so that a prompt can be sized early.

The file is only a cache: without it, the next search measures again.
"""

import contextlib
import json
import math
import os
from pathlib import Path

from lsr.core.paths import data_folder
from lsr.core.settings import Settings

# A smaller change is noise. Following it would give the same function another prompt each time.
_TELLING_CHANGE = 1.5


def known_speed(model: Path, settings: Settings) -> float | None:
    """In tokens a second."""
    speed = _all().get(_key(model, settings))
    return speed if isinstance(speed, float) and 0 < speed < math.inf else None


def note_speed(model: Path, settings: Settings, speed: float) -> None:
    known = known_speed(model, settings)
    if known and 1 / _TELLING_CHANGE < speed / known < _TELLING_CHANGE:
        return
    speeds = {**_all(), _key(model, settings): round(speed, 1)}
    draft = _file().with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):  # A home that cannot be written must not end a search.
        draft.write_text(json.dumps(speeds), encoding="utf-8")
        draft.replace(_file())


def _all() -> dict[str, object]:
    try:
        return dict(json.loads(_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _file() -> Path:
    return data_folder() / "speeds.json"


def _key(model: Path, settings: Settings) -> str:
    return f"{model.name} {settings.backend} {settings.gpu_layers} {settings.threads}"
