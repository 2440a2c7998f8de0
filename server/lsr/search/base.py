"""What every strategy shares: the tree, the cache of judged programs, and the best one so far."""

import abc
import random
from collections.abc import Iterator
from dataclasses import dataclass

from lsr.core.protocols import Feedback, Judge, Line, Request, Writer
from lsr.core.verdict import Attempt
from lsr.search.tree import Node
from lsr.source.lines import reindent


@dataclass(frozen=True)
class Parameters:
    """The paper's c, m and n, and its threshold for self-refine."""

    exploration: float = 4.0
    children: int = 3
    rollouts: int | None = None  # None: the strategy's own limit.
    threshold: float = 0.5
    # Parts of `lsr` to leave out, for ablations.
    without: frozenset[str] = frozenset()


@dataclass
class Rollout:
    """A stream that is being written, and the node under which its next line hangs."""

    node: Node
    request: Request
    text: str
    lines: int = 0


class Search(abc.ABC):
    def __init__(
        self, writer: Writer, judge: Judge, parameters: Parameters, rng: random.Random
    ) -> None:
        self.writer, self.judge, self.parameters, self.rng = writer, judge, parameters, rng
        self.root = Node()
        self.active: dict[int, Rollout] = {}
        self.rollouts = 0
        self.best: Attempt | None = None
        self.exhausted = False
        self._judged: dict[str, Attempt] = {}
        self._declined: set[str] = set()
        self._steps: Iterator[None] | None = None

    @abc.abstractmethod
    def run(self) -> Iterator[None]:
        """The algorithm. It yields often, and after a pause it is called anew."""

    @property
    def solved(self) -> bool:
        return self.best is not None and self.best.verdict.is_pass

    @property
    def candidates(self) -> int:
        return len(self._judged)

    @property
    def draft(self) -> str:
        """The lines so far of the oldest rollout, for as long as no program has been judged."""
        return next((reindent(rollout.text) for rollout in self.active.values()), "")

    def step(self) -> None:
        self._steps = self._steps or self.run()
        self.exhausted = next(self._steps, True) is True

    def pause(self) -> None:
        """Give up the unfinished rollouts. The tree and the cache stay, for the next step."""
        streams, self.active, self._steps = self.active, {}, None
        for stream in streams:
            self.writer.stop(stream)

    def decline_best(self) -> None:
        """Look for a solution other than the present one."""
        if self.best and self.solved:
            self._declined.add(self.judge.meaning(self.best.program.body))
            self._choose_best()

    def rescore(self, judge: Judge) -> Iterator[None]:
        """The tests have changed: judge what is already written before writing more."""
        self.judge, self.best = judge, None
        bodies = [
            each.program.body for each in sorted(self._judged.values(), key=_merit, reverse=True)
        ]
        self._judged = {}
        try:
            for body in bodies:
                self.evaluate(body)
                yield
        finally:
            for node in self.root.walk():
                node.cut = ""
                node.attempt = node.attempt and self._judged.get(
                    judge.meaning(node.attempt.program.body)
                )
                node.total_reward = node.reward * node.visits

    def evaluate(self, text: str) -> Attempt:
        """Judge a program, unless one that means the same has been judged."""
        body = reindent(text)
        key = self.judge.meaning(body)
        if key not in self._judged:
            self._judged[key] = self.judge.judge(body)
            self._choose_best()
        return self._judged[key]

    def _choose_best(self) -> None:
        wanted = (each for key, each in self._judged.items() if key not in self._declined)
        self.best = max(wanted, key=_merit, default=None)

    def launch(self, node: Node, request: Request) -> None:
        self.active[self.writer.start(request)] = Rollout(node, request, request.context)

    def arrivals(self) -> Iterator[tuple[Line, Rollout]]:
        """Let the writer work for a moment, and give each new line with its rollout."""
        for line in self.writer.advance():
            rollout = self.active.pop(line.stream) if line.last else self.active[line.stream]
            rollout.text += line.text
            rollout.lines += bool(line.text)
            yield line, rollout
            if self.solved:
                return


def _merit(attempt: Attempt) -> tuple[float, bool]:
    """Among equal rewards, a wrong answer is nearer the mark than a crash or a placeholder."""
    return attempt.verdict.reward, any(test.actual for test in attempt.verdict.tests)


def feedback_on(text: str, attempt: Attempt) -> Feedback:
    """The first failure, in few words: each one costs about as much as a written token."""
    failures = attempt.verdict.failures
    if not failures:
        return Feedback(text, attempt.verdict.objection or "write it another way.")
    test = failures[0]
    problem = f"it gave {test.actual}, expected {test.expected}" if test.actual else test.message
    return Feedback(
        text,
        f"`{test.statement[:120]}` fails: {problem[:160]}" if test.statement else problem[:200],
    )
