"""What every strategy shares: the tree, the pool, and taking one step at a time."""

import abc
import functools
import math
from dataclasses import dataclass

from lsr.core.protocols import Feedback, Judge, Prompt, Wording
from lsr.core.verdict import Attempt
from lsr.search.feedback import failures
from lsr.search.pool import Candidate, Pool
from lsr.search.rollout import Rollout
from lsr.search.steps import Action, Steps
from lsr.search.tree import Node
from lsr.search.writer import Writer
from lsr.source.lines import body_lines, reindent

# Lines and untried places together. Past it, the tree keeps the better half.
LARGEST_TREE = 4096
# What `lsr` can do without. The last four belong to a fix.
PARTS = ("reward", "refine", "rewrite", "deviate", "prune", "edits", "lines", "surprise")


@dataclass(frozen=True)
class Parameters:
    """The paper's c, m and n, its threshold for self-refine, and the temperature of samples."""

    exploration: float = 4.0
    # For both, None is the strategy's own default.
    children: int | None = None
    rollouts: int | None = None
    threshold: float = 0.5
    temperature: float = 0.8
    # Those of `PARTS` to leave out, for ablations.
    without: frozenset[str] = frozenset()


class Strategy(abc.ABC):
    """A search with one model and one prompt. `present` is a body to fix, or ""."""

    # If not, the tests of a body stop once it cannot become the best.
    needs_exact_rewards = False
    # Whether it can do without going on from a given line.
    can_chat = True

    def __init__(
        self,
        context: Wording,
        writer: Writer,
        judge: Judge,
        pool: Pool,
        parameters: Parameters,
        present: str = "",
    ) -> None:
        self.context = context
        self.writer = writer
        self.judge = judge
        self.pool = pool
        self.parameters = parameters
        self.present = present
        self.root = Node()
        self.rollouts = 0
        self.is_exhausted = False
        self._steps: Steps[None] | None = None
        self._call: Action | None = None
        self._room = LARGEST_TREE
        # Where the programs end whose verdicts the strategy has not waited for.
        self._awaited: dict[Candidate, list[Node]] = {}
        for candidate in pool.candidates[:LARGEST_TREE]:  # So that they can be seen and taken.
            self.path_of(candidate.body)[-1].consider(candidate)
        writer.insight = lambda: self.judge.insight
        self.set_up()
        self.forget_verdicts()

    def set_up(self) -> None:  # noqa: B027 - most strategies have no state of their own
        """Make what lasts from one run to the next."""

    @abc.abstractmethod
    def run(self) -> Steps[None]:
        """The algorithm. Once it has ended, resuming the search starts it again."""

    def uses(self, part: str) -> bool:
        return part not in self.parameters.without

    def step(self) -> None:
        """One call to the judge or the model, and what follows from it. If it raises, repeat it."""
        if due := self._due():
            self.test(due)
        elif self._call:
            self._call()
            self._call = None
        if self._call or self._due():
            return
        self._steps = self._steps or self.run()
        try:
            self._call = next(self._steps)
        except StopIteration:
            self._steps = None
            self.is_exhausted = True
        except BaseException:
            self._steps = None  # A Ctrl-C has ended the generator, but not the search.
            raise

    def _due(self) -> Candidate | None:
        """The next body to test, of those that are not being tested in the background."""
        for each in self.pool.untested:
            # The first is the likeliest to pass, and should not wait for a new sandbox.
            may_wait = each in self._awaited and self.pool.best is not None
            if not (may_wait and self.judge.works_on(each.body, self.to_beat)):
                return each
        return None

    @property
    def to_beat(self) -> float:
        best = self.pool.best
        if not (best and best.attempt and best.is_current):
            return 0.0
        return 0.0 if best.passes or self.needs_exact_rewards else best.attempt.verdict.share

    def test(self, candidate: Candidate, *, patient: bool = False) -> None:
        is_retest = candidate.attempt is not None
        attempt = self.judge.judge(candidate.body, patient=patient, to_beat=self.to_beat)
        self.pool.record(candidate, attempt)
        for node in self._awaited.pop(candidate, ()):
            node.backpropagate(candidate)
        was_last = not patient and not any(each.attempt for each in self.pool.untested)
        if is_retest and (candidate.passes or was_last):
            self.root.rescore()

    def confirm(self, candidate: Candidate) -> None:
        assert candidate.attempt
        attempt = self.judge.confirm(candidate.attempt)
        if attempt.verdict.status == "failed":
            self.pool.invalidate()  # The other verdicts lack the tests that have joined.
        self.pool.record(candidate, attempt)
        self.root.rescore()

    def reject(self, candidate: Candidate, attempt: Attempt) -> None:
        self.pool.reject(candidate, attempt)
        self.root.rescore()

    def reconsider(self, candidate: Candidate, *, is_patient: bool) -> bool:
        assert candidate.attempt
        if is_changed := self.judge.reconsider(candidate.attempt, is_patient=is_patient):
            self.pool.invalidate()
            self.forget_verdicts()
        return is_changed

    def forget_verdicts(self) -> None:
        """What earlier tests said of a line no longer holds."""
        for node in self.root.walk():
            node.pruned = ""
        self.root.rescore()

    @property
    def draft(self) -> str:
        """The lines so far of the oldest rollout."""
        oldest = self.writer.rollouts[:1]  # A copy, since another thread may be writing.
        return reindent(oldest[0].text) if oldest else ""

    @property
    def limit(self) -> float:
        """How many rollouts there will have been, n from now."""
        return self.rollouts + (self.parameters.rollouts or math.inf)

    def evaluate(self, text: str) -> Steps[Candidate]:
        """Pool a program, and wait for its verdict. One that means the same is not run again."""
        candidate = self._pooled(text)
        yield None
        if candidate in self.pool.untested:
            yield functools.partial(self._test_if_untested, candidate)
        return candidate

    def test_and_back_up(self, text: str, end: Node) -> None:
        """Pool a program for its tests, and go on. Its reward is backed up from `end` later."""
        candidate = self._pooled(text)
        if candidate in self.pool.untested:
            self._awaited.setdefault(candidate, []).append(end)
        else:
            end.backpropagate(candidate)
        self.rollouts += 1

    def await_verdicts(self) -> Steps[None]:
        while self.pool.untested:
            yield functools.partial(self._test_if_untested, self.pool.untested[0])

    def _test_if_untested(self, candidate: Candidate) -> None:
        if candidate in self.pool.untested:
            self.test(candidate)

    def _pooled(self, text: str) -> Candidate:
        body = reindent(text)
        return self.pool.add(body, self.judge.canonical_key(body))

    def start(
        self, node: Node, temperature: float = 0.0, feedback: Feedback | None = None
    ) -> Steps[None]:
        """Begin a rollout after the node's line."""
        if feedback is None:
            feedback = yield from self.opening_feedback()
        place = yield from self.writer.place_of(Prompt(self.context, feedback, node.prefix))
        indent = self.context.indent
        self.writer.start(Rollout(node, place, indent, temperature=temperature, feedback=feedback))

    def opening_feedback(self) -> Steps[Feedback | None]:
        """To fix a body, the first prompt shows it with its failure."""
        if not self.present:
            return None
        candidate = yield from self.evaluate(self.present)
        self.path_of(self.present)[-1].consider(candidate)
        return self.feedback_on(candidate)

    def next_program(self) -> Steps[Rollout]:
        """Write until some rollout is over."""
        while True:
            rollout, _ = yield from self.writer.next_line()
            if rollout.is_over:
                return rollout
            yield None

    def feedback_on(self, candidate: Candidate) -> Feedback:
        assert candidate.attempt
        text = reindent(candidate.body, self.context.indent)
        return Feedback(text, failures(candidate.attempt.verdict, self.context.name))

    def path_of(self, body: str) -> list[Node]:
        """The root and a node for each line, added where the tree lacks them."""
        indent = self.context.indent
        path = [self.root]
        for line in body_lines(reindent(body, indent), indent, ended=True)[0]:
            path.append(path[-1].child(line))
        return path

    def grow(self, by: int, *keep: Node) -> None:
        """Account for new lines and places, and trim the tree when it has grown too large."""
        self._room -= by
        if self._room < 0:
            best = (node for node in self.root.walk() if node.candidate is self.pool.best)
            writing = (rollout.node for rollout in self.writer.rollouts)
            awaited = (node for nodes in self._awaited.values() for node in nodes)
            self.root.trim(LARGEST_TREE // 2, {*best, *writing, *awaited, *keep})
            self._room = LARGEST_TREE // 2
