"""Making a model's weights smaller, with most care for those that matter to some text."""

import contextlib
import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import llama_cpp as lib
import numpy as np
from numpy.typing import NDArray

from lsr.core.errors import LsrError
from lsr.model.local.llama.library import ggml_library, last_error, start
from lsr.model.local.llama.model import LARGEST_BATCH, Entry, Model

# For each weight matrix, the mean square of each of its inputs.
Importance = dict[bytes, NDArray[np.float32]]


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("buffer", ctypes.c_void_p),
        ("ne", ctypes.c_int64 * 4),
        ("nb", ctypes.c_size_t * 4),
        ("op", ctypes.c_int),
        ("op_params", ctypes.c_int32 * 16),
        ("flags", ctypes.c_int32),
        ("src", ctypes.c_void_p * 10),
        ("view_src", ctypes.c_void_p),
        ("view_offs", ctypes.c_size_t),
        ("data", ctypes.POINTER(ctypes.c_float)),
        ("name", ctypes.c_char * 64),
    )


def importance_in(path: Path, texts: Iterable[Sequence[int]], threads: int) -> Importance:
    """From reading the start of each text."""
    start()
    name_of = ggml_library("ggml-base").ggml_op_name
    name_of.restype = ctypes.c_char_p
    squares: Importance = {}
    counts: dict[bytes, int] = {}

    def watch(address: int, is_asking: bool, _: Any) -> bool:
        step = _Tensor.from_address(address)
        if name_of(step.op) != b"MUL_MAT":
            return False
        weights, inputs = (_Tensor.from_address(each) for each in step.src[:2])
        if is_asking:
            return bool(weights.name.endswith(b".weight"))
        rows = np.ctypeslib.as_array(inputs.data, (inputs.ne[1], inputs.ne[0]))
        squares[weights.name] = squares.get(weights.name, 0) + np.einsum("ij,ij->j", rows, rows)
        counts[weights.name] = counts.get(weights.name, 0) + len(rows)
        return True

    callback = lib.ggml_backend_sched_eval_callback(watch)
    with contextlib.closing(Model(path, threads, watch=callback)) as model:
        for text in texts:
            tokens = text[:LARGEST_BATCH]
            model.decode([Entry(token, at, 0, at % 4 == 0) for at, token in enumerate(tokens)])
            model.drop(0)
    return {name: (total / counts[name]).astype(np.float32) for name, total in squares.items()}


def quantize(
    source: Path, target: Path, kind: str, types: Mapping[str, str], importance: Importance
) -> None:
    """`types` gives another type to the tensors whose names fit a pattern; the first fit counts."""
    start()
    options = lib.llama_model_quantize_default_params()
    options.ftype = getattr(lib, f"LLAMA_FTYPE_MOSTLY_{kind}")
    overrides = [(key.encode(), getattr(lib, f"GGML_TYPE_{name}")) for key, name in types.items()]
    options.tt_overrides = _ended_array(lib.llama_model_tensor_override, overrides)
    if importance:
        floats = ctypes.POINTER(ctypes.c_float)
        rows = [(name, each.ctypes.data_as(floats), len(each)) for name, each in importance.items()]
        options.imatrix = _ended_array(lib.llama_model_imatrix_data, rows)
    if lib.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(options)):
        raise LsrError(f"Quantizing failed ({last_error()})", "check the free disk space")


def _ended_array(structure: Any, rows: Sequence[tuple[object, ...]]) -> Any:
    """llama.cpp reads up to an empty item."""
    return (structure * (len(rows) + 1))(*rows)
