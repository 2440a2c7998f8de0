"""Fixing with `lsr`: first the edits that one reading suggests, then new lines among the old."""

import functools
import heapq
import re
from collections import deque

from lsr.core.protocols import Prompt, Reading
from lsr.core.verdict import Attempt
from lsr.search.edits import SmallEdit, edits_of, surprises
from lsr.search.lsr import LineSearch
from lsr.search.pool import Candidate
from lsr.search.rollout import Rollout
from lsr.search.steps import Steps, result_of
from lsr.search.tree import Node
from lsr.search.untried import Continuation
from lsr.source.lines import reindent
from lsr.source.merging import Merge, logical_lines

# Edits cost no tokens, so these many come before any rollout. The rest take turns with the model.
_EDITS_FIRST = 40
# A body that fails fewer tests is read and edited in turn, at this cost and this often.
_COST_OF_A_SECOND_EDIT = 1.5
_MOST_READINGS = 4
# A rollout that has written so many new lines is set aside, with this share of its weight.
_MOST_NEW_LINES = 3
_REWRITING = 0.1
# Most bugs are in one line, so a rollout gives way after each statement, with this share.
_ONE_MORE_LINE = 0.3
# A line is written anew from so many of the tokens that surprised the model, before any other.
_MOST_SURPRISES = 4
_FROM_ITS_START = 0.3
_LEAST_PRIORITY = 0.02
# A line that ends a call, or uses an attribute that may be made up. Others seldom repay a check.
_MAY_FAIL_A_TEST = re.compile(r"\b(return|raise|assert)\b|\.[^\W\d]")


class Repair(LineSearch):
    def set_up(self) -> None:
        super().set_up()
        self._old = logical_lines(reindent(self.present, self.context.indent))
        # For each node of the present body, how many old lines lead up to it.
        self._kept = {node: count for count, node in enumerate(self.path_of(self.present))}
        self._edits: list[SmallEdit] = []
        self._rejected: list[SmallEdit] = []
        # How each rewrite that has yet to be tested differs from the present body.
        self._merges: dict[Candidate, Merge] = {}
        self._whole: deque[tuple[str, Node]] = deque()
        self._tried: set[int] = set()
        # The bodies that have been read, with the verdict that an edit of each must improve.
        self._read: dict[bytes, Attempt] = {}

    def run(self) -> Steps[None]:
        if not self.root.visits:
            yield from self.open_root()
        for call in super().run():
            yield call
            yield from self._try_whole_programs()
            if call:
                yield from self._try_an_edit()
        while self._edits or self._whole:
            yield from self._try_whole_programs()
            yield from self._try_an_edit()

    def open_root(self) -> Steps[None]:
        present = yield from self.evaluate(self.present)
        self._present = present
        self.path_of(self.present)[-1].backpropagate(present)
        self.rollouts += 1
        suspicion, readings = yield from self._read_for_edits(present, 0)
        for _ in range(_EDITS_FIRST):
            yield from self._try_an_edit()
        if self.writer.model.only_chats:
            feedback = self.feedback_on(present)
            self.root.keep_open(Continuation(Prompt(self.context, feedback), feedback, 1))
        else:
            yield from self._open_the_old_lines(suspicion, readings)

    def _open_the_old_lines(
        self, suspicion: dict[int, float], readings: list[Reading]
    ) -> Steps[None]:
        for node, count in self._kept.items():
            if node.parent:
                yield from self._prune_if_hopeless(node)
            # A line may be missing after the last one that ran, too.
            first, last = ("".join(self._old[:n]).count("\n") for n in (count, count + 1))
            near = (suspicion.get(line, 0.0) for line in range(first - 1, last))
            priority = max(_LEAST_PRIORITY, *near) if suspicion else 1
            if readings:
                priority *= _FROM_ITS_START
            node.keep_open(Continuation(Prompt(self.context, None, node.prefix), None, priority))
        old = "".join(self._old)
        found = surprises(old, readings, suspicion) if self.uses("surprise") else []
        for start, priority in found[:_MOST_SURPRISES]:
            node = [each for each in self._kept if start.startswith(each.prefix)][-1]
            node.keep_open(Continuation(Prompt(self.context, None, start), None, priority))

    def check_line(self, rollout: Rollout) -> Steps[None]:
        node = rollout.node
        if node in self._kept and not rollout.feedback:
            self.writer.stop(rollout)  # It wrote the old line, after which others start.
            return
        if not (node.visits or node.pruned) and _MAY_FAIL_A_TEST.search(node.line):
            yield from self._prune_if_hopeless(node)
        if node.pruned:
            self._set_aside(rollout, 1)
            if not node.visits:
                node.backpropagate(None)
                self.rollouts += 1
        new, kept = self._lines_up_to(node)
        if node.pruned or not 0 < new <= _MOST_NEW_LINES:
            return
        for replaced in dict.fromkeys([new, 0, 1]):
            if rest := "".join(self._old[kept + replaced :]):
                yield from self._try(rollout.text + rest, self._present.attempt)
        if rollout in self.writer.rollouts and not rollout.feedback:
            if new == _MOST_NEW_LINES:
                self._set_aside(rollout, _REWRITING)
            elif not node.line.rstrip().endswith(":"):
                self._set_aside(rollout, _ONE_MORE_LINE)

    def _prune_if_hopeless(self, node: Node) -> Steps[None]:
        if self.uses("prune"):
            prefix = reindent(node.prefix)
            node.pruned = yield from result_of(lambda: self.judge.prune_reason(prefix))

    def _set_aside(self, rollout: Rollout, factor: float) -> None:
        """It leaves the batch, and may be taken up again with this share of its weight."""
        self.writer.stop(rollout)
        way = Continuation(rollout.place, rollout.feedback, rollout.weight * factor)
        rollout.node.keep_open(way)

    def _lines_up_to(self, node: Node) -> tuple[int, int]:
        """How many new lines end at the node, and how many old ones come before those."""
        ancestors = enumerate(node.lineage())
        return next((new, self._kept[each]) for new, each in ancestors if each in self._kept)

    def test_and_back_up(self, text: str, end: Node) -> None:
        self._whole.append((text, end))
        self.rollouts += 1

    def forget_verdicts(self) -> None:
        super().forget_verdicts()
        self._tried = set()
        while self._rejected:  # Other tests may accept what these did not.
            heapq.heappush(self._edits, self._rejected.pop())

    def _try_whole_programs(self) -> Steps[None]:
        while self._whole:
            text, end = self._whole.popleft()
            candidate = yield from self._try(text, None)
            end.backpropagate(candidate)

    def _try_an_edit(self) -> Steps[None]:
        while self._edits:
            edit = heapq.heappop(self._edits)
            if self.judge.insight.is_worth_a_run(reindent(edit.result)):
                self._rejected.append(edit)
                yield from self._try(edit.result, self._read[edit.text], is_edit=True)
                return

    def _try(
        self, text: str, to_mend: Attempt | None, *, is_edit: bool = False
    ) -> Steps[Candidate | None]:
        """Only what passes a test that `to_mend` fails joins the pool. Most edits do not."""
        body = reindent(text)
        key = hash((self.judge.canonical_key(body), to_mend is None))
        if key in self._tried:
            return None
        self._tried.add(key)
        if to_mend and not (yield from result_of(lambda: self.judge.insight.mends(body, to_mend))):
            return None
        best = self.pool.best
        if is_edit:
            candidate = yield from self.evaluate(body)
        else:
            candidate = yield from result_of(functools.partial(self._pool_smallest, body))
        if to_mend:
            self.path_of(candidate.body)[-1].backpropagate(candidate)
        if best and best.reward < candidate.reward < 1:
            yield from self._read_for_edits(candidate, _COST_OF_A_SECOND_EDIT)
        return candidate

    def _pool_smallest(self, body: str) -> Candidate:
        """With the old comments, and of a pass only the changes that the tests need."""
        merge = Merge(self.present, body)
        candidate = self._pooled(merge.text())
        if candidate.attempt is None:
            self._merges[candidate] = merge
            self.test(candidate)
        return self._pooled(merge.text())  # It may have shrunk to one that was known.

    def test(self, candidate: Candidate, *, patient: bool = False) -> None:
        super().test(candidate, patient=patient)
        merge = self._merges.pop(candidate, None)
        if merge and candidate.passes:
            self._shrink(candidate, merge)

    def _shrink(self, candidate: Candidate, merge: Merge) -> None:
        """Undo each change in turn, and keep it undone if the tests still pass."""
        undone: set[int] = set()
        for change in merge.changes:
            if len(undone) + 1 == len(merge.changes):
                return
            smaller = reindent(merge.text({*undone, change}))
            attempt = self.judge.judge(smaller, to_beat=1)
            if attempt.verdict.share < 1:
                continue
            undone.add(change)
            key = self.judge.canonical_key(smaller)
            known = self.pool.find(key)
            if known and known is not candidate:
                self.pool.fold(candidate, into=known)
                return
            self.pool.reword(candidate, smaller, key)
            self.pool.record(candidate, attempt)

    def _read_for_edits(
        self, candidate: Candidate, cost: float
    ) -> Steps[tuple[dict[int, float], list[Reading]]]:
        """Gives how suspect each of its lines is, and the reading."""
        written = reindent(candidate.body, self.context.indent)
        attempt = candidate.attempt
        if not attempt or len(self._read) >= _MOST_READINGS:
            return {}, []
        readings: list[Reading] = []
        suspicion: dict[int, float] = {}
        if self.uses("lines"):
            suspicion = yield from result_of(lambda: self.judge.insight.suspicion(attempt))
        if self.uses("edits"):
            readings = yield from self.writer.read(Prompt(self.context, None, written))
            self._read[written.encode(errors="replace")] = attempt
            self._edits += edits_of(written, readings, suspicion, cost)
            heapq.heapify(self._edits)
        return suspicion, readings
