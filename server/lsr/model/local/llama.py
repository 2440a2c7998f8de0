"""Every call into llama.cpp. Its names change between releases, so they stay in this file."""

import ctypes
import functools
import os
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp as lib
import numpy as np
from numpy.typing import NDArray

from lsr.core.errors import LsrError

CONTEXT_TOKENS = 4096
SEQUENCES = 96
LARGEST_BATCH = 512
_GPU_DEVICE_TYPES = (1, 2)  # Dedicated and integrated.
_recent_errors: deque[str] = deque(maxlen=8)

Logits = NDArray[np.float32]


class CacheFullError(Exception):
    """The KV cache has no room for the batch; nothing was evaluated."""


@dataclass(frozen=True)
class Entry:
    token: int
    position: int
    sequence: int
    wants_logits: bool


@dataclass(frozen=True)
class Gpu:
    name: str
    free_bytes: int


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(_level: int, text: bytes, _data: Any) -> None:
    if b"error" in text or b"failed" in text:
        _recent_errors.append(text.decode(errors="replace").strip())


def _ggml(name: str) -> ctypes.CDLL:
    folder = Path(os.environ.get("LLAMA_CPP_LIB_PATH") or Path(lib.__file__).parent / "lib")
    file = {"win32": f"{name}.dll", "darwin": f"lib{name}.dylib"}.get(sys.platform, f"lib{name}.so")
    return ctypes.CDLL(str(folder / file))


@functools.cache
def _start() -> None:
    lib.llama_log_set(_on_log, ctypes.c_void_p(0))
    ggml = _ggml("ggml")
    if not ggml.ggml_backend_reg_count():
        # The portable build has a library per CPU generation; this picks the best one.
        ggml.ggml_backend_load_all_from_path(os.fsencode(Path(ggml._name).parent))
    lib.llama_backend_init()


def runtime() -> tuple[str, str]:
    """The binding's version, and the CPU features in use."""
    _start()
    return lib.__version__, lib.llama_print_system_info().decode()


def gpus() -> list[Gpu]:
    _start()
    ggml, base = _ggml("ggml"), _ggml("ggml-base")
    ggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    base.ggml_backend_dev_description.restype = ctypes.c_char_p
    found = []
    for number in range(ggml.ggml_backend_dev_count()):
        device = ctypes.c_void_p(ggml.ggml_backend_dev_get(ctypes.c_size_t(number)))
        if base.ggml_backend_dev_type(device) in _GPU_DEVICE_TYPES:
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            found.append(Gpu(base.ggml_backend_dev_description(device).decode(), free.value))
    return found


def quantize(source: Path, target: Path, kind: str) -> None:
    _start()
    options = lib.llama_model_quantize_default_params()
    options.ftype = getattr(lib, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if lib.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(options)):
        raise LsrError(f"Quantizing failed ({_last_error()})", "check the free disk space")


def _last_error() -> str:
    return _recent_errors[0] if _recent_errors else "no reason given"


class Vocabulary:
    def __init__(self, path: Path, gpu_layers: int = 0, weights: bool = False) -> None:
        _start()
        _recent_errors.clear()
        options = lib.llama_model_default_params()
        options.n_gpu_layers, options.vocab_only = gpu_layers, not weights
        self._model: Any = lib.llama_model_load_from_file(os.fsencode(path), options)
        if not self._model:
            raise LsrError(
                f"{path} cannot be loaded ({_last_error()})",
                "if it is truncated or damaged, "
                "remove it and download it again with `lsr model pull`",
            )
        self._vocab: Any = lib.llama_model_get_vocab(self._model)
        tokens = range(lib.llama_vocab_n_tokens(self._vocab))
        self.pieces = [self._piece(token) for token in tokens]
        self.ends = frozenset(t for t in tokens if lib.llama_vocab_is_eog(self._vocab, t))
        # A control token ends the code too: it must never reach the user as text.
        self.ends |= {t for t in tokens if lib.llama_vocab_is_control(self._vocab, t)}
        template = lib.llama_model_chat_template(self._model, None)
        self.template: str = template.decode() if template else ""
        self.bos: int = lib.llama_vocab_bos(self._vocab)
        self.eos: int = lib.llama_vocab_eos(self._vocab)
        self.adds_bos = bool(lib.llama_vocab_get_add_bos(self._vocab))
        getters = (lib.llama_vocab_fim_pre, lib.llama_vocab_fim_suf, lib.llama_vocab_fim_mid)
        fim = [getter(self._vocab) for getter in getters]
        self.fim: list[int] | None = fim if min(fim) >= 0 else None

    def _piece(self, token: int, size: int = 64) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        length = lib.llama_token_to_piece(self._vocab, token, buffer, size, 0, True)
        return buffer.raw[:length] if length >= 0 else self._piece(token, -length)

    def tokenize(self, text: str, special: bool = False) -> list[int]:
        data = text.encode(errors="replace")
        room = len(data) + 8
        buffer = (lib.llama_token * room)()
        return list(
            buffer[: lib.llama_tokenize(self._vocab, data, len(data), buffer, room, False, special)]
        )

    def close(self) -> None:
        lib.llama_model_free(self._model)


class Model(Vocabulary):
    """Weights and one context, whose KV cache all sequences share."""

    def __init__(self, path: Path, threads: int, gpu_layers: int = 0) -> None:
        super().__init__(path, gpu_layers, weights=True)
        if lib.llama_model_is_recurrent(self._model) or lib.llama_model_is_hybrid(self._model):
            super().close()
            raise LsrError(
                f"{path.name} is a recurrent or hybrid model, which cannot go back to an earlier "
                "line as the search must",
                "choose a transformer from `lsr model list`",
            )
        options = lib.llama_context_default_params()
        options.n_ctx, options.n_seq_max, options.kv_unified = CONTEXT_TOKENS, SEQUENCES, True
        options.n_batch = options.n_ubatch = LARGEST_BATCH
        options.n_threads = options.n_threads_batch = threads
        options.swa_full = True  # Sliding-window models must keep old positions, to branch there.
        self._context: Any = lib.llama_init_from_model(self._model, options)
        if not self._context:
            super().close()
            raise LsrError(f"There is not enough memory for {path.name}", "choose a smaller model")
        self._memory: Any = lib.llama_get_memory(self._context)
        self._batch: Any = lib.llama_batch_init(LARGEST_BATCH, 0, 1)

    def decode(self, entries: Sequence[Entry]) -> list[Logits]:
        """The logits of the entries that want them, valid until the next call."""
        batch = self._batch
        batch.n_tokens = len(entries)
        for row, entry in enumerate(entries):
            batch.token[row], batch.pos[row] = entry.token, entry.position
            batch.n_seq_id[row], batch.seq_id[row][0] = 1, entry.sequence
            batch.logits[row] = entry.wants_logits
        code = lib.llama_decode(self._context, batch)
        if code == 1:
            raise CacheFullError
        if code:
            raise MemoryError(f"llama_decode returned {code}: {_last_error()}")
        shape = (len(self.pieces),)
        return [
            np.ctypeslib.as_array(lib.llama_get_logits_ith(self._context, row), shape)
            for row, entry in enumerate(entries)
            if entry.wants_logits
        ]

    def share(self, source: int, target: int, length: int) -> None:
        """Let `target` start with the first `length` tokens of `source`, without copying them."""
        lib.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def drop(self, sequence: int) -> None:
        if not lib.llama_memory_seq_rm(self._memory, sequence, -1, -1):
            raise MemoryError("llama.cpp could not free a sequence")

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._context)
        super().close()
