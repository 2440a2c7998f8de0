"""A tree belongs to one model, prompt and strategy. When one of those changes, it is replaced."""

import random

from lsr.core.protocols import Judge, Model, Wording
from lsr.search import strategies
from lsr.search.baselines import Greedy
from lsr.search.pool import Pool
from lsr.search.strategy import Parameters, Strategy
from lsr.search.writer import Writer


class TreeKeeper:
    def __init__(self, pool: Pool, parameters: Parameters, seed: int) -> None:
        self.strategy: Strategy | None = None
        self._pool = pool
        self._parameters = parameters
        self._rng = random.Random(seed)
        self._writer: Writer | None = None
        self._model_identity: object = None
        self._context: Wording | None = None
        self._earlier_tokens = 0
        self._has_outdated_verdicts = False

    @property
    def tokens(self) -> int:
        """Those that all its trees have cost."""
        writer = self._writer
        return self._earlier_tokens + (writer.tokens if writer else 0)

    def writer_for(self, model_identity: object, model: Model, context: Wording) -> Writer:
        is_same = (self._model_identity, self._context) == (model_identity, context)
        if self._writer is None or not is_same:
            self._earlier_tokens = self.tokens
            self._writer = Writer(model, self._rng)
            self._model_identity = model_identity
            self._context = context
        self._writer.model = model
        return self._writer

    def writes_with(self, model_identity: object) -> bool:
        """Whether the tree is of this model."""
        has_writer = self.strategy is not None and self.strategy.writer is self._writer
        return has_writer and self._model_identity == model_identity

    def for_writing(
        self, name: str, writer: Writer, context: Wording, judge: Judge, *, to_fix: str
    ) -> Strategy:
        """`to_fix` is the present body, or "" for a new one."""
        kind = strategies.choose(name, self._parameters, writer.model, fixing=bool(to_fix))
        old = self.strategy
        if old is None or (old.writer, type(old), old.present) != (writer, kind, to_fix):
            writer.rollouts = []
            self.strategy = kind(context, writer, judge, self._pool, self._parameters, to_fix)
            self._has_outdated_verdicts = False
        return self.judged_by(judge)

    def for_testing(self, context: Wording, judge: Judge) -> Strategy:
        """One that needs no model, unless there is a tree already."""
        if self.strategy is None:
            writer = Writer(None, self._rng)
            self.strategy = Greedy(context, writer, judge, self._pool, self._parameters)
        return self.judged_by(judge)

    def judged_by(self, judge: Judge) -> Strategy:
        assert self.strategy
        self.strategy.judge = judge
        if self._has_outdated_verdicts:
            self.strategy.forget_verdicts()
            self._has_outdated_verdicts = False
        return self.strategy

    def note_outdated_verdicts(self) -> None:
        """The tree forgets them when it is next used."""
        self._has_outdated_verdicts = True
