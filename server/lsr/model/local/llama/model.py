"""Weights, and a context that decodes batches of tokens."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp as lib
import numpy as np
from numpy.typing import NDArray

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.model.local.footprint import RECURRENT_SEQUENCES
from lsr.model.local.llama.library import cpu_function, last_error
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.local.offload import CONTEXT_TOKENS

SEQUENCES = 96
LARGEST_BATCH = 512
# What llama_decode returns.
_NO_ROOM = 1
_ABORTED = 2

Logits = NDArray[np.float32]


class CacheFullError(Exception):
    """The KV cache has no room for the batch; nothing was evaluated."""


@dataclass(frozen=True)
class BatchRow:
    """One token to decode, and where it goes in the KV cache."""

    token: int
    position: int
    sequence: int
    wants_logits: bool


class _PoolOptions(ctypes.Structure):
    _fields_ = (
        ("cpumask", ctypes.c_bool * 512),
        ("n_threads", ctypes.c_int),
        ("prio", ctypes.c_int),
        ("poll", ctypes.c_uint32),
        ("strict_cpu", ctypes.c_bool),
        ("paused", ctypes.c_bool),
    )


def _keep_threads(context: Any, count: int) -> ctypes.c_void_p:
    """Without a pool, each batch starts its own threads. These spin briefly, and then sleep."""
    create = cpu_function("ggml_threadpool_new", ctypes.c_void_p, ctypes.POINTER(_PoolOptions))
    pool = ctypes.c_void_p(create(_PoolOptions(n_threads=count, poll=1)))
    lib.llama_cpp._lib.llama_attach_threadpool(ctypes.c_void_p(context), pool, pool)
    return pool


def _abort_callback(cancel: Cancel | None) -> Any:
    if cancel is None:
        return lib.ggml_abort_callback()  # A null pointer.
    return lib.ggml_abort_callback(lambda _: cancel.is_set())


class LlamaModel(Vocabulary):
    """Weights and one context, whose KV cache all sequences share."""

    def __init__(
        self, path: Path, threads: int, gpu_layers: int = 0, context: int = CONTEXT_TOKENS
    ) -> None:
        super().__init__(path, gpu_layers, weights=True)
        # A recurrent layer keeps one state, which can be forked but not taken back.
        self.can_rewind = not (
            lib.llama_model_is_recurrent(self._model) or lib.llama_model_is_hybrid(self._model)
        )
        self.sequences = SEQUENCES if self.can_rewind else RECURRENT_SEQUENCES
        self.cells = context
        self._window: int = lib.llama_model_n_swa(self._model)
        options = lib.llama_context_default_params()
        options.n_ctx = context
        options.n_seq_max = self.sequences
        options.kv_unified = True
        options.n_outputs_max = SEQUENCES  # Each reserves a whole vocabulary of logits.
        options.n_batch = LARGEST_BATCH
        options.n_ubatch = LARGEST_BATCH
        options.n_threads = threads
        options.n_threads_batch = threads
        options.swa_full = True  # Room for positions outside a sliding window, to branch there.
        self._context: Any = lib.llama_init_from_model(self._model, options)
        if not self._context:
            super().close()
            raise LsrError(f"There is not enough memory for {path.name}", "choose a smaller model")
        self._memory: Any = lib.llama_get_memory(self._context)
        self._batch: Any = lib.llama_batch_init(LARGEST_BATCH, 0, 1)
        self._pool = _keep_threads(self._context, threads)

    def use_threads(self, count: int) -> None:
        """At most as many as it was made with."""
        lib.llama_set_n_threads(self._context, count, count)

    def decode(self, rows: Sequence[BatchRow], cancel: Cancel | None = None) -> list[Logits]:
        """The logits of the rows that want them, valid until the next call."""
        if cancel and not self.can_rewind:  # An abort would leave its states half updated.
            cancel.raise_if_set()
            cancel = None
        self._fill_batch(rows)
        abort = _abort_callback(cancel)  # The variable keeps it alive during the call.
        lib.llama_set_abort_callback(self._context, abort, ctypes.c_void_p())
        code = lib.llama_decode(self._context, self._batch)
        if code == _ABORTED:  # llama.cpp has taken the batch out of the cache again.
            raise Stopped
        if code == _NO_ROOM:
            raise CacheFullError
        if code:
            raise MemoryError(f"llama_decode returned {code}: {last_error()}")
        shape = (len(self.pieces),)
        return [
            np.ctypeslib.as_array(lib.llama_get_logits_ith(self._context, number), shape)
            for number, row in enumerate(rows)
            if row.wants_logits
        ]

    def _fill_batch(self, rows: Sequence[BatchRow]) -> None:
        batch = self._batch
        batch.n_tokens = len(rows)
        for number, row in enumerate(rows):
            batch.token[number] = row.token
            batch.pos[number] = row.position
            batch.n_seq_id[number] = 1
            batch.seq_id[number][0] = row.sequence
            batch.logits[number] = row.wants_logits

    def can_branch(self, sequence: int, length: int) -> bool:
        """After so many of its tokens. llama.cpp may reuse the cells that a window has left."""
        if not self._window:
            return True
        first: int = lib.llama_memory_seq_pos_min(self._memory, sequence)
        return 0 <= first <= max(0, length - self._window)

    def share(self, source: int, target: int, length: int) -> None:
        """Let `target` start with the first `length` tokens of `source`, without copying them."""
        lib.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def drop(self, sequence: int, start: int = 0) -> None:
        if not lib.llama_memory_seq_rm(self._memory, sequence, start, -1):
            raise MemoryError("llama.cpp could not free a sequence")

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._context)
        free_pool = cpu_function("ggml_threadpool_free", None, ctypes.c_void_p)
        free_pool(self._pool)
        super().close()
