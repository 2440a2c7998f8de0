"""Inside the model's process: the weights, their KV cache, and nothing of any search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from lsr.core.errors import LsrError
from lsr.core.protocols import NextTokens, Prefix, Token
from lsr.core.settings import Settings
from lsr.model.local import llama, offload
from lsr.model.local.kv_cache import KvCache
from lsr.model.local.tokenizer import Tokenizer

_TOP_K = 40
# A token this far below the best logit is a hundred thousand times less likely.
_WIDEST_GAP = 12


def default_threads() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    usable = (
        len(psutil.Process().cpu_affinity()) if hasattr(psutil.Process, "cpu_affinity") else cores
    )
    # Hyper-threads slow a large machine down, but a small one needs all that it has.
    return min(max(cores, 2), usable, 8)


class LocalEngine:
    def __init__(self, path: Path, settings: Settings) -> None:
        gpus = [] if settings.backend == "cpu" else llama.gpus()
        self.plan = offload.plan(path, sum(gpu.free_bytes for gpu in gpus), settings)
        self.model = llama.Model(path, settings.threads or default_threads(), self.plan.layers)
        self.cache = KvCache(self.model)
        self.tokenizer = Tokenizer(self.model)
        self._probe()

    def _probe(self) -> None:
        """Also pages the weights in, so that the first search does not pay for it."""
        (logits,) = self.cache.step([tuple(self.model.tokenize("def f"))]).values()
        if not np.isfinite(logits).all():
            raise LsrError("The model gives numbers that are not finite", "download it again")
        self.cache.clear()

    def next_tokens(self, prefixes: Sequence[Prefix]) -> list[NextTokens | None]:
        found = self.cache.step([tuple(map(int, prefix.tokens)) for prefix in prefixes])
        return [
            self._likeliest(found[number], prefix.forced) if number in found else None
            for number, prefix in enumerate(prefixes)
        ]

    def _likeliest(self, logits: NDArray[np.float32], forced: bytes) -> NextTokens:
        among = self.tokenizer.fitting(forced) if forced else None
        values = logits if among is None else logits[among]
        close = np.flatnonzero(values > values.max() - _WIDEST_GAP)  # Quicker than partitioning.
        best = close[np.argsort(-values[close], kind="stable")[:_TOP_K]]
        pieces, ends = self.model.pieces, self.model.ends
        return [
            (Token(token, b"" if token in ends else pieces[token]), logit)
            for token, logit in zip(
                (best if among is None else among[best]).tolist(),
                values[best].tolist(),
                strict=True,
            )
        ]
