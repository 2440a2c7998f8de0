"""numpy's and pandas's values, which `==` cannot compare. Neither library is imported here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

_MOST_CELLS = 200


def library_of(value: Any) -> str:
    """It is "numpy" or "pandas" for an array, a series or a data frame, and else ""."""
    kind = type(value)
    library, _, _ = kind.__module__.partition(".")
    known = {"numpy": ("ndarray",), "pandas": ("Series", "DataFrame")}
    return library if kind.__name__ in known.get(library, ()) else ""


def is_scalar(value: Any) -> bool:
    return any(
        (base.__module__, base.__name__) == ("numpy", "generic") for base in type(value).__mro__
    )


def is_small(array: Any) -> bool:
    return bool(array.size <= _MOST_CELLS)


def contents_of(array: Any) -> str:
    """Equal for two that hold the same."""
    if library_of(array) == "numpy":
        return repr((array.dtype, array.shape, array.tolist()))
    if array.ndim == 1:
        return repr((array.dtype, array.name, _labels_of(array), array.tolist()))
    return repr((list(array.dtypes), list(array.columns), _labels_of(array), _rows_of(array)))


def constructions_of(array: Any, literal: Callable[[Any], str]) -> Iterator[str]:
    """Guesses, the plainest first."""
    if library_of(array) == "numpy":
        items = literal(array.tolist())
        yield f"numpy.array({items})"
        yield f"numpy.array({items}, dtype={str(array.dtype)!r})"
        return
    name, labels = _labels_of(array)
    index = ""
    if name is not None:
        index = f", index=pandas.Index({literal(labels)}, name={literal(name)})"
    elif labels != list(range(len(labels))):
        index = f", index={literal(labels)}"
    if array.ndim == 1:
        named = "" if array.name is None else f", name={literal(array.name)}"
        start = f"pandas.Series({literal(array.tolist())}{index}{named}"
        yield f"{start})"
        yield f"{start}, dtype={str(array.dtype)!r})"
        return
    rows = literal(_rows_of(array))
    frame = f"pandas.DataFrame({rows}, columns={literal(list(array.columns))}{index})"
    yield frame
    yield f"{frame}.astype({literal({key: str(kind) for key, kind in array.dtypes.items()})})"


def _labels_of(array: Any) -> tuple[Any, list[Any]]:
    return array.index.name, array.index.tolist()


def _rows_of(frame: Any) -> list[tuple[Any, ...]]:
    return list(frame.itertuples(index=False, name=None))
