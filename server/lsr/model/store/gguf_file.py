"""Cheap checks on a GGUF file, made without llama.cpp."""

import collections
import contextlib
import math
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from lsr.core.errors import LsrError

# The file's magic word, its version, and how many tensors and fields it has.
_HEADER = struct.Struct("<4sIQQ")
# The `struct` code of each type of number, by GGUF's number for that type.
_FORMATS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}
_STRING = 8
_ARRAY = 9
_LONGEST_STRING = 1 << 24  # A damaged file may claim any length.
_COMPANION = re.compile("mmproj|imatrix|mtp-|dflash-|eagle3-|dspark-")


def is_model_name(name: str) -> bool:
    """Not a vision projector, a draft head or an importance matrix, which are GGUF files too."""
    return name.endswith(".gguf") and not _COMPANION.search(name.rpartition("/")[2])


def parts_of(path: Path) -> list[Path]:
    """A large model comes as NAME-00001-of-0000N.gguf and so on."""
    split = re.fullmatch(r"(.*)-00001-of-(\d{5})\.gguf", path.name)
    if not split:
        return [path]
    stem, count = split.groups()
    numbers = range(1, int(count) + 1)
    return [path.with_name(f"{stem}-{number:05}-of-{count}.gguf") for number in numbers]


def is_later_part(path: Path) -> bool:
    return bool(re.search(r"-(?!00001)\d{5}-of-\d{5}\.gguf$", path.name))


def require_gguf(path: Path) -> None:
    for part in parts_of(path):
        try:
            with part.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise LsrError(
                f"Cannot read the model {part} ({error.strerror})", "check the path"
            ) from None
        if magic != b"GGUF":
            raise LsrError(f"{part} is not a GGUF model", "download one with `lsr model pull`")


def header_fields(path: Path) -> Iterator[tuple[str, object]]:
    """In the file's order. The gguf package would first read the whole vocabulary, slowly."""
    with path.open("rb") as file:
        _magic, _version, _tensors, count = _HEADER.unpack(file.read(_HEADER.size))
        yield from _fields(file, count)


def _fields(file: BinaryIO, count: int) -> Iterator[tuple[str, object]]:
    for _ in range(count):
        key = str(_value(file, _STRING))
        kind = _number(file, "I")
        yield key, _value(file, kind)


def header_numbers(path: Path) -> dict[str, Any]:
    """The architecture's integer settings. Some are lists, with an entry for each layer."""
    numbers: dict[str, Any] = {}
    with contextlib.suppress(struct.error, KeyError, OverflowError):  # llama.cpp will say more.
        for key, value in header_fields(path):
            if key.startswith("tokenizer.") and numbers.get("block_count"):
                break
            if isinstance(value, list) or (type(value) is int and value > 0):
                _architecture, _, name = key.partition(".")
                numbers[name] = value
    return numbers


def is_whole(path: Path) -> bool:
    """Whether each part is as long as its own header says."""
    try:
        return all(part.stat().st_size >= _least_size(part) for part in parts_of(path))
    except (OSError, struct.error, KeyError, OverflowError):
        return False


def _least_size(path: Path) -> int:
    from gguf import GGML_QUANT_SIZES  # The package is slow to import.

    sizes = {int(kind): size for kind, size in GGML_QUANT_SIZES.items()}
    with path.open("rb") as file:
        _magic, _version, tensors, fields = _HEADER.unpack(file.read(_HEADER.size))
        collections.deque(_fields(file, fields), maxlen=0)
        ends = [0]
        for _ in range(tensors):
            _value(file, _STRING)
            shape = [_number(file, "Q") for _ in range(_number(file, "I"))]
            # A kind that is newer than the package counts as empty.
            weights, size = sizes.get(_number(file, "I"), (1, 0))
            ends.append(_number(file, "Q") + math.prod(shape) // weights * size)
        return file.tell() + max(ends)


def _number(file: BinaryIO, code: str) -> int:
    (value,) = struct.unpack("<" + code, file.read(struct.calcsize(code)))
    return value  # type: ignore[no-any-return]


def _value(file: BinaryIO, kind: int) -> object:
    if kind == _STRING:
        length = min(_number(file, "Q"), _LONGEST_STRING)
        return file.read(length).decode(errors="replace")
    if kind == _ARRAY:
        inner = _number(file, "I")
        count = _number(file, "Q")
        return [_value(file, inner) for _ in range(count)]
    return _number(file, _FORMATS[kind])
