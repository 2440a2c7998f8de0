"""Every token prefix that the model has seen, with what may follow it.

Walking a known prefix costs no inference. Each node also knows the most promising turn below it
that no stream has taken, which is what lets a search write no program twice.
"""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsr.core.protocols import Sampling
from lsr.model.turns import worth

TOP_K = 40
# Tokens beyond top-p keep a trace of their weight, for a context that only they can complete.
_TAIL = 1e-4
# How much a doubtful likeliest token counts against the turns that come after it.
_DOUBT = 0.25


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
    __slots__ = (
        *("children", "options", "owed", "parent", "text", "token", "weights"),
        *("_odds", "_promise", "_retired", "_turns", "_unfinished"),
    )

    def __init__(self, parent: "TokenNode | None", token: int, text: bytes, owed: bytes) -> None:
        self.parent, self.token = parent, token
        self.text = text  # The body so far.
        self.owed = owed  # What the model must write first: the end of the prompt, left to it.
        self.children: dict[int, TokenNode] = {}
        self.options: dict[int, float] | None = None  # The model's own probabilities, best first.
        self.weights: dict[int, float] = {}  # The same after temperature and top-p.
        self._odds: dict[int, float] = {}  # The factor by which each token passes promise up.
        self._turns: dict[int, float] = {}  # The promise of each token that is still untaken.
        self._unfinished = 0.0  # The promise of going on greedily from here.
        self._promise = 0.0  # The best of all that lies below.
        self._retired = False

    def learn(
        self,
        top: list[tuple[int, float]],
        pieces: Sequence[bytes],
        sampling: Sampling,
        rng: random.Random,
    ) -> None:
        tokens = [token for token, _ in top]
        gaps = np.array([logit - top[0][1] for _, logit in top])
        own, cooled = np.exp(gaps), np.exp(gaps / max(sampling.temperature, 1e-3))
        self.options = dict(zip(tokens, (own / own.sum()).tolist(), strict=True))
        kept = int(np.searchsorted(np.cumsum(cooled), sampling.top_p * cooled.sum())) + 1
        cooled[kept:] *= _TAIL
        self.weights = dict(zip(tokens, (cooled / cooled.sum()).tolist(), strict=True))

        self._odds[tokens[0]] = self.options[tokens[0]] ** _DOUBT
        line, likeliest = self.text.rpartition(b"\n")[2], pieces[tokens[0]][len(self.owed) :]
        for token in tokens[1:]:
            noise = rng.lognormvariate(0, sampling.temperature / 4)  # Or seeds would not differ.
            self._odds[token] = self.options[token] * noise
            if token not in self.children:
                turn = pieces[token][len(self.owed) :]
                self._turns[token] = self._odds[token] * worth(line, turn, likeliest)
        self._update()

    def child(self, token: int, piece: bytes) -> "TokenNode":
        if token not in self.children:
            text, owed = self.text + piece[len(self.owed) :], self.owed[len(piece) :]
            self.children[token] = TokenNode(self, token, text, owed)
            if self._turns.pop(token, 0):
                self._update()
        return self.children[token]

    def choose(self, rng: random.Random | None, among: list[int] | None = None) -> int:
        """The likeliest next token, or with `rng` a sample."""
        tokens = among or list(self.weights)
        return rng.choices(tokens, [self.weights[t] for t in tokens])[0] if rng else tokens[0]

    def claim_turn(self, pieces: Sequence[bytes], among: list[int] | None) -> list[int] | None:
        """The tokens that lead to the most promising turn, which no later claim gets; or None."""
        route: list[int] = []
        node = self
        while not node._retired:
            ways = {t: way for t, way in node._ways().items() if not among or t in among}
            if node._unfinished >= max(ways.values(), default=0):
                if not node._unfinished:
                    break
                node.offer(0)
                return route
            route.append(max(ways, key=ways.__getitem__))
            is_new = route[-1] not in node.children
            node, among = node.child(route[-1], pieces[route[-1]]), None
            if is_new:
                return route
        return None

    def offer(self, promise: float) -> None:
        """Say how promising it is to go on from here, where a stream has stopped."""
        self._unfinished = promise
        self._update()

    def retire(self) -> None:
        """Give up every turn below this node."""
        self._retired = True
        self._update()

    def _ways(self) -> dict[int, float]:
        taken = {t: self._odds.get(t, 0) * child._promise for t, child in self.children.items()}
        return self._turns | taken

    def _update(self) -> None:
        node: TokenNode | None = self
        while node:
            best = 0.0 if node._retired else max([node._unfinished, *node._ways().values()])
            if best == node._promise:
                return
            node._promise, node = best, node.parent
