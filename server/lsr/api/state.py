"""What a search keeps from one run to the next, and the rules that keep it true.

1. A verdict is a fact about one basis. When that changes, every verdict is stale.
2. A tree belongs to one model, prompt and strategy. When those change, it is replaced.
3. The pool stays, whatever changes.
"""

import dataclasses
import random
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsr.api.answers import Answers
from lsr.api.resources import Resources
from lsr.api.results import Mode
from lsr.api.target import Target, basis_of
from lsr.core.protocols import Judge, Model, PromptContext, ShouldStop
from lsr.judge.basis import Basis
from lsr.judge.findings import is_within
from lsr.judge.suite import Suite
from lsr.search import strategies
from lsr.search.base import Parameters, Strategy
from lsr.search.baselines import Greedy
from lsr.search.pool import Candidate, Pool
from lsr.search.writer import Writer
from lsr.source.function import Function
from lsr.workspace.version import unsaved


@dataclass(eq=False)
class State:
    resources: Resources
    target: Target
    function: Function
    mode: Mode
    parameters: Parameters
    rng: random.Random
    pool: Pool = field(default_factory=Pool)
    answers: Answers = field(default_factory=Answers)
    strategy: Strategy | None = None
    # The best body for which a cleaner one has been sought.
    looked_beyond: Candidate | None = None
    replaces_a_pass: bool = False
    # If not, a run ends at a body that passes the chosen tests, and a later one confirms it.
    confirms: bool = True
    # A reason to end a run besides its own cancel.
    is_abandoned: ShouldStop = field(default=lambda: False)
    basis: Basis | None = None
    # The disk as it was last seen to differ from the basis.
    changed: set[Path] = field(default_factory=set)
    # Files that never stop changing, such as a log. They count again in the next run.
    restless: set[Path] = field(default_factory=set)
    _looking: threading.Lock = field(default_factory=threading.Lock)
    _writer: tuple[tuple[object, PromptContext], Writer] | None = None
    _tree_key: object = None
    _judged_on: Basis | None = None
    _earlier_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self._earlier_tokens + (self._writer[1].tokens if self._writer else 0)

    @property
    def is_stale(self) -> bool:
        """By the buffers and settings as they are, and the disk as it was at the last `look`."""
        basis, (target, buffers) = self.basis, self._with_answers()
        asked = target.tests, target.exclude, target.settings.for_tests()
        return basis is not None and (
            bool(self.changed)
            or (basis.tests, basis.exclude, basis.settings) != asked
            or basis.version.unsaved != unsaved(buffers)
        )

    def _with_answers(self) -> tuple[Target, Mapping[Path, str]]:
        target, buffers = self.target, self.resources.buffers
        if laid := self.answers.laid_over(buffers):
            more = [test for test in laid.tests if not is_within(test, target.tests)]
            tests = (*target.tests, *dict.fromkeys(more)) if target.tests else ()
            return dataclasses.replace(target, tests=tests), {**buffers, laid.path: laid.after}
        return target, buffers

    def suite(self, should_stop: ShouldStop) -> Suite:
        assert self.basis
        return self.resources.search_suites.prepare(self.basis, self.function, should_stop).suite

    def look(self) -> Basis:
        """See how the disk differs from the basis."""
        with self._looking:
            before, now = self.basis, basis_of(*self._with_answers())
            if before:
                on_disk = dataclasses.replace(now.version, unsaved=before.version.unsaved)
                changes = on_disk.changes_from(before.version)
                self.changed = {p for p in changes if self.restless.isdisjoint(self.blamed_for(p))}
        return now

    def blamed_for(self, changed: Path) -> set[Path]:
        """What may be restless: never code, but also the folder of a file that came or went."""
        if changed.suffix == ".py":
            return set()
        is_kept = self.basis and changed in self.basis.version.stamps and changed.exists()
        return {changed} if is_kept else {changed, changed.parent}

    def rebase(self) -> Basis:
        """Take the present state of things as the basis."""
        with self._looking:
            now = basis_of(*self._with_answers())
            if now != self.basis:
                self.pool.invalidate()
            self.basis, self.changed = now, set()
        return now

    def start_afresh(self) -> None:
        """Something that the basis does not show has changed."""
        self.pool.invalidate()
        self._judged_on = None
        self.resources.findings.forget()
        self.resources.search_suites.close()

    def writer_for(self, identity: object, model: Model, context: PromptContext) -> Writer:
        if self._writer is None or self._writer[0] != (identity, context):
            self._earlier_tokens = self.tokens
            self._writer = (identity, context), Writer(model, self.rng)
        self._writer[1].model = model
        return self._writer[1]

    def writes_with(self, identity: object) -> bool:
        """Whether the tree is of this model."""
        known = self._writer
        return bool(
            known and self.strategy and self.strategy.writer is known[1] and known[0][0] == identity
        )

    def only_testing(self, context: PromptContext, judge: Judge) -> Strategy:
        if self.strategy is None:
            self.strategy = Greedy(
                context, Writer(None, self.rng), judge, self.pool, self.parameters
            )
        return self.judged_by(judge)

    def strategy_for(self, writer: Writer, context: PromptContext, judge: Judge) -> Strategy:
        name = "greedy" if self.mode == "draft" else self.target.settings.strategy
        present = self.function.body if self.mode == "fix" and not self.function.is_stub else ""
        kind = strategies.choose(
            name, self.parameters, writer.model.gives_probabilities, bool(present)
        )
        if self.strategy is None or self._tree_key != (writer, kind, present):
            writer.rollouts = []
            self.strategy = kind(context, writer, judge, self.pool, self.parameters, present)
            self._tree_key, self._judged_on = (writer, kind, present), self.basis
        return self.judged_by(judge)

    def judged_by(self, judge: Judge) -> Strategy:
        assert self.strategy
        self.strategy.judge = judge
        if "names" not in self.parameters.without:
            self.strategy.writer.cache.insight = judge.insight
        if self._judged_on != self.basis:
            self.strategy.forget_verdicts()
        self._judged_on = self.basis
        return self.strategy
