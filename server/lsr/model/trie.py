"""Every token prefix that the model has seen, with what may follow it.

Walking a known prefix costs no inference. Each node also knows how much of the probability
below it is still unwritten, which is what lets a stream sample without replacement.
"""

import random

import numpy as np
from numpy.typing import NDArray

from lsr.core.protocols import Decoding, Sampling

TOP_K = 40
# Tokens beyond top-p keep a trace of their weight, so that distinct streams never run dry.
_TAIL = 1e-4


def top_tokens(
    logits: NDArray[np.float32], among: NDArray[np.intp] | None
) -> list[tuple[int, float]]:
    """The likeliest tokens and their logits, best first."""
    values = logits if among is None else logits[among]
    close = np.flatnonzero(values > values.max() - 12)  # Far quicker than partitioning them all.
    best = close[np.argsort(-values[close], kind="stable")[:TOP_K]]
    tokens = best if among is None else among[best]
    return list(zip(tokens.tolist(), values[best].tolist(), strict=True))


class TokenNode:
    __slots__ = ("children", "options", "owed", "parent", "text", "token", "unwritten", "weights")

    def __init__(self, parent: "TokenNode | None", token: int, text: bytes, owed: bytes) -> None:
        self.parent, self.token = parent, token
        self.text = text  # The body so far.
        self.owed = owed  # What the model must write first: the end of the prompt, left to it.
        self.children: dict[int, TokenNode] = {}
        self.options: dict[int, float] | None = None  # The model's own probabilities, best first.
        self.weights: dict[int, float] = {}  # The same after temperature and top-p.
        self.unwritten = 1.0

    def learn(self, top: list[tuple[int, float]], sampling: Sampling) -> None:
        tokens = [token for token, _ in top]
        gaps = np.array([logit - top[0][1] for _, logit in top])
        own, cooled = np.exp(gaps), np.exp(gaps / max(sampling.temperature, 1e-3))
        self.options = dict(zip(tokens, (own / own.sum()).tolist(), strict=True))
        kept = int(np.searchsorted(np.cumsum(cooled), sampling.top_p * cooled.sum())) + 1
        cooled[kept:] *= _TAIL
        self.weights = dict(zip(tokens, (cooled / cooled.sum()).tolist(), strict=True))

    def child(self, token: int, piece: bytes) -> "TokenNode":
        if token not in self.children:
            text, owed = self.text + piece[len(self.owed) :], self.owed[len(piece) :]
            self.children[token] = TokenNode(self, token, text, owed)
        return self.children[token]

    def choose(
        self, mode: Decoding, rng: random.Random, among: list[int] | None = None
    ) -> int | None:
        """The next token, or None if a distinct stream has nothing new to write from here."""
        assert self.options is not None
        tokens = among or list(self.weights)
        if mode == "greedy":
            return tokens[0]
        weights = [self.weights[token] for token in tokens]
        if mode != "sample":
            weights = [w * self._unwritten_after(t) for t, w in zip(tokens, weights, strict=True)]
        return rng.choices(tokens, weights)[0] if sum(weights) > 0 else None

    def retire(self) -> None:
        """Take everything below this node out of the distribution."""
        self.unwritten = 0.0
        node = self.parent
        while node and node.unwritten:
            node.unwritten = sum(w * node._unwritten_after(t) for t, w in node.weights.items())
            node = node.parent

    def _unwritten_after(self, token: int) -> float:
        return self.children[token].unwritten if token in self.children else 1.0
