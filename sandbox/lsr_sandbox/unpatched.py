"""`os` and `os.path` as they were before any test ran. Tests patch both, and must not blind us."""

from __future__ import annotations

import os as _os
import types
from typing import TYPE_CHECKING, Any

__all__ = ["os"]


def _copy(module: types.ModuleType, **replaced: object) -> Any:
    """Its functions call one another, and not what a test has put in the module."""
    names = {**vars(module), **replaced}
    for name, value in vars(module).items():
        if isinstance(value, types.FunctionType) and value.__globals__ is vars(module):
            twin = types.FunctionType(
                value.__code__, names, name, value.__defaults__, value.__closure__
            )
            twin.__kwdefaults__ = value.__kwdefaults__
            names[name] = twin
    return types.SimpleNamespace(**names)


if TYPE_CHECKING:
    import os
else:
    os = _copy(_os)
    os.path = _copy(_os.path, os=os)
