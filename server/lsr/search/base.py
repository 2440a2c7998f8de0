"""What every strategy shares: the tree, the pool, and taking one step at a time."""

import abc
import functools
import math
from dataclasses import dataclass

from lsr.core.protocols import Feedback, Judge, Prompt, PromptContext
from lsr.core.verdict import Attempt
from lsr.search.pool import Candidate, Pool
from lsr.search.steps import Call, Steps
from lsr.search.tree import Node
from lsr.search.writer import Rollout, Writer
from lsr.source.lines import body_lines, reindent

# Lines and untried places together. Past it, the tree keeps the better half.
LARGEST_TREE = 4096


@dataclass(frozen=True)
class Parameters:
    """The paper's c, m and n, its threshold for self-refine, and the temperature of samples."""

    exploration: float = 4.0
    # For both, None is the strategy's own default.
    children: int | None = None
    rollouts: int | None = None
    threshold: float = 0.5
    temperature: float = 0.8
    # Parts of `lsr` to leave out, for ablations.
    without: frozenset[str] = frozenset()


class Strategy(abc.ABC):
    """A search with one model and one prompt. `present` is a body to fix, or ""."""

    # If not, the tests of a body stop once it cannot become the best.
    needs_exact_rewards = False

    def __init__(
        self,
        context: PromptContext,
        writer: Writer,
        judge: Judge,
        pool: Pool,
        parameters: Parameters,
        present: str = "",
    ) -> None:
        self.context, self.writer, self.judge, self.pool = context, writer, judge, pool
        self.parameters, self.present = parameters, present
        self.root = Node()
        self.rollouts = 0
        self.is_exhausted = False
        self._steps: Steps[None] | None = None
        self._call: Call | None = None
        self._room = LARGEST_TREE
        # Where the programs end whose verdicts the strategy has not waited for.
        self._awaited: dict[Candidate, list[Node]] = {}
        for candidate in pool.candidates[:LARGEST_TREE]:  # So that they can be seen and taken.
            self.path_of(candidate.body)[-1].consider(candidate)
        self.forget_verdicts()
        self.set_up()

    def set_up(self) -> None:  # noqa: B027 - most strategies have no state of their own
        """Make what lasts from one run to the next."""

    @abc.abstractmethod
    def run(self) -> Steps[None]:
        """The algorithm. Once it has ended, resuming the search starts it again."""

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
            self._steps, self.is_exhausted = None, True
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
        return best.reward if best and not (best.passes or self.needs_exact_rewards) else 0.0

    def test(self, candidate: Candidate, patient: bool = False) -> None:
        is_retest = candidate.attempt is not None
        self.pool.record(candidate, self.judge.judge(candidate.body, patient, self.to_beat))
        for node in self._awaited.pop(candidate, ()):
            node.backpropagate(candidate)
        was_last = not patient and not any(each.attempt for each in self.pool.untested)
        if is_retest and (candidate.passes or was_last):
            self.root.rescore()

    def confirm(self, candidate: Candidate) -> None:
        assert candidate.attempt
        attempt = self.judge.confirm(candidate.attempt)
        if (
            attempt.verdict.status == "failed"
        ):  # The other verdicts lack the tests that have joined.
            self.pool.invalidate()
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
        return next((reindent(each.text) for each in self.writer.rollouts[:1]), "")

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

    def submit(self, text: str, end: Node) -> None:
        """Pool a program, and go on. Its reward is backed up from `end` when there is one."""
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
        feedback = feedback or (yield from self.opening_feedback())
        place = yield from self.writer.place_of(Prompt(self.context, feedback, node.prefix))
        self.writer.start(Rollout(node, place, self.context.indent, "", temperature, feedback))

    def opening_feedback(self) -> Steps[Feedback | None]:
        """To fix a body, the first prompt shows it with its failure."""
        if not self.present:
            return None
        candidate = yield from self.evaluate(self.present)
        self.path_of(self.present)[-1].consider(candidate)
        return self.feedback_on(candidate)

    def next_program(self) -> Steps[Rollout]:
        """Write until some rollout is over."""
        while not (rollout := (yield from self.writer.next_line())[0]).is_over:
            yield None
        return rollout

    def feedback_on(self, candidate: Candidate) -> Feedback:
        """The first failure, in few words: each one costs about as much as a written token."""
        assert candidate.attempt
        text, verdict = reindent(candidate.body, self.context.indent), candidate.attempt.verdict
        if not verdict.failures:
            return Feedback(text, verdict.objection or "write it another way.")
        test = verdict.failures[0]
        why = f"it gave {test.actual}, expected {test.expected}" if test.actual else test.message
        return Feedback(
            text, f"`{test.statement[:120]}` fails: {why[:160]}" if test.statement else why[:200]
        )

    def path_of(self, body: str) -> list[Node]:
        """The root and a node for each line, added where the tree lacks them."""
        indent, path = self.context.indent, [self.root]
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
