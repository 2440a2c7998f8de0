"""Writing the rollouts of `lsr` together, and hanging each line in the tree as it comes."""

from collections import Counter
from collections.abc import Sequence

from lsr.core.protocols import Feedback, Prompt
from lsr.search import strategy
from lsr.search.choice import Choice
from lsr.search.pool import Candidate
from lsr.search.reply import Reply
from lsr.search.rewriting import Opening, Rewrite
from lsr.search.rollout import Rollout
from lsr.search.steps import Steps
from lsr.search.tree import Node
from lsr.search.untried import Continuation, Deviations
from lsr.source.lines import reindent

# How much a doubtful likeliest token counts against the deviations that come after it.
_DOUBT = 0.25
# After its deviation a rollout is greedy for so many tokens. A long one would then drift back to
# the body that is known, so it samples the rest.
_GREEDY_TOKENS = 32
# A line may never end, so its deviations are opened each time it has grown by so many tokens.
_LONG_LINE = 64
# A refinement tries so many places. Later ones mostly reword the body.
_REWRITES = 4
# A change that the model offers whatever the failure is mostly a rewording, and has this weight.
_AGAIN = 0.2
# A body is about to end if its length is within this share of the usual one.
_NEARLY_OVER = 0.3


class LineBatch(strategy.Strategy):
    def set_up(self) -> None:
        self.choice = Choice(self.pool, uses_rewards=self.uses("reward"))
        self.reminders: set[Feedback] = set()
        self._rewrites: dict[Rollout, Rewrite] = {}
        self._changes = Counter[str]()  # How often each has been tried.
        # For each program that has yet to be tested, the near miss that it was made from.
        self._refined_from: dict[str, Candidate] = {}
        # In tokens, of the latest body that was written from its start.
        self._usual_length = 0

    def forget_ended_rewrites(self) -> None:
        """An error may have come between a rollout's end and its news."""
        for rollout in self._rewrites.keys() - self.writer.rollouts:
            del self._rewrites[rollout]

    def has_room(self, limit: float) -> bool:
        """Whether a new body may start now, if there are to be `limit` rollouts in all."""
        has_a_row = self.writer.has_room(self.rollouts)
        is_worth_it = self._has_time_for_a_body or not self.writer.rollouts
        return has_a_row and is_worth_it and self.root.priority > 0 and self._is_within(limit)

    def near_miss_to_refine(self, limit: float) -> Candidate | None:
        """None while results are about to come in, or if a new body is worth more."""
        if not (self.uses("refine") and self.uses("rewrite") and self._is_within(limit)):
            return None
        if len(self._rewrites) > self.writer.model.width(self.rollouts) // _REWRITES:
            return None
        lengths = [each.place.length for each in self.writer.rollouts if each not in self._rewrites]
        usual = self._usual_length
        if len([each for each in lengths if abs(each - usual) < _NEARLY_OVER * usual]) > 1:
            return None
        # Each token of the body that is furthest along costs a step of the whole batch.
        missing = (usual - max(lengths, default=0)) * max(1, len(lengths))
        has_one = bool(lengths or self.root.priority)
        return self.choice.near_miss_to_refine(
            may_write=has_one and self.writer.tokens_left > missing
        )

    def _is_within(self, limit: float) -> bool:
        return self.rollouts + len(self.writer.rollouts) < limit

    @property
    def _has_time_for_a_body(self) -> bool:
        """Beside those that are under way, which are half written on average."""
        bodies = 1 + (len(self.writer.rollouts) - len(self._rewrites)) / 2
        return self.writer.tokens_left > bodies * self._usual_length

    @property
    def is_under_way(self) -> bool:
        return bool(self.writer.rollouts or self.pool.untested)

    def expand(self, node: Node) -> Steps[None]:
        """Start the likeliest untried line under the node."""
        way = node.untried.pop()
        if isinstance(way, Deviations):
            token, weight = way.take()
            place = self.writer.cache.after(way.place, token)
            node.keep_open(way)
        else:
            node.keep_open()
            weight = way.priority
            if isinstance(way.start, Prompt):
                place = yield from self.writer.place_of(way.start)
            else:
                place = way.start
        rollout = Rollout(node, place, self.context.indent, node.prefix, feedback=way.feedback)
        rollout.weight = weight
        is_first = not (self.rollouts or self.writer.rollouts)
        if not is_first:
            self.choice.note_a_new_body()
            rollout.temperature = self.parameters.temperature
            rollout.greedy_until = place.length + _GREEDY_TOKENS
        if not self.writer.model.gives_probabilities and isinstance(way, Continuation):
            # There are no deviations, so each prompt stays open for another sample.
            node.keep_open(Continuation(way.start, way.feedback, 1 / (1 + 1 / way.priority)))
        self.writer.start(rollout)

    def rewrite(
        self, near_miss: Candidate, path: list[Node], feedback: Feedback, found: Sequence[Opening]
    ) -> Steps[None]:
        """Start a rollout at each of the best openings. They go first in the batch."""
        if len(self._changes) > strategy.LARGEST_TREE:
            self._changes.clear()
        most = max(_REWRITES, self.writer.model.width(self.rollouts) // 2)
        ranked = sorted(
            found, key=lambda each: -each.priority * _AGAIN ** self._changes[each.change]
        )
        for opening in ranked[:most]:
            is_a_repeat = not opening.text and self._changes[opening.change] > 0
            self._changes[opening.change] += 1
            kept = [node for node in path if opening.text.startswith(node.prefix)]
            place = yield from self.writer.place_of(Prompt(self.context, feedback, opening.text))
            rollout = Rollout(kept[-1], place, self.context.indent, kept[-1].prefix)
            rollout.feedback = feedback
            rollout.weight = 0  # The openings are its deviations.
            rollout.temperature = self.parameters.temperature if is_a_repeat else 0
            rest = [node.line for node in path[len(kept) :]]
            self._rewrites[rollout] = Rewrite(near_miss, rest, opening)
            self.writer.start(rollout, is_urgent=True)

    def finish(self) -> Steps[list[tuple[str, Node]]]:
        """Write until a rollout has one more line. Gives the new programs, and where each ends."""
        if not self.writer.rollouts:
            yield from self.await_verdicts()
            return []
        rollout, line = yield from self.writer.next_line(_is_due)
        node = self._add_line(rollout, line)
        if rollout.reply:
            return self._programs_of(rollout, rollout.reply)
        if not (line or rollout.is_over):
            return []
        if rollout in self._rewrites:
            return self._follow(rollout, line)
        if not rollout.is_over:
            yield from self.check_line(rollout)
            return []
        self._usual_length = rollout.place.length
        if rollout.program != reindent(rollout.text):  # It has helpers, which stand at its top.
            path = self.path_of(rollout.program)
            node = path[-1]
            self.grow(len(path), node)
        if node.ends_program:  # A known program, ended by another token.
            return []
        node.ends_program = True
        return [(rollout.program, node)]

    def check_line(self, rollout: Rollout) -> Steps[None]:
        """A new body has one more line, and is not over."""
        yield from ()

    def _follow(self, rollout: Rollout, line: str) -> list[tuple[str, Node]]:
        rewrite = self._rewrites[rollout]
        texts = [rollout.program] if rollout.is_over else rewrite.programs_after(rollout.text, line)
        if rollout.is_over or rewrite.is_done:
            del self._rewrites[rollout]
        if rewrite.is_done:
            self.writer.stop(rollout)
        return self._new_programs(texts, rewrite)

    def _programs_of(self, rollout: Rollout, reply: Reply) -> list[tuple[str, Node]]:
        """A reply may have several bodies, and may have one long before it is over."""
        programs = self._new_programs(reply.take_bodies(), self._rewrites.get(rollout))
        if rollout.is_over:
            self._rewrites.pop(rollout, None)
            if not programs:
                self.rollouts += 1
        return programs

    def _new_programs(self, texts: list[str], rewrite: Rewrite | None) -> list[tuple[str, Node]]:
        programs = []
        for text in dict.fromkeys(map(reindent, texts)):
            if not self.pool.find(self.judge.canonical_key(text)):
                path = self.path_of(text)
                self.grow(len(path), path[-1])
                if rewrite:
                    self._refined_from[text] = rewrite.near_miss
                programs.append((text, path[-1]))
        return programs

    def test(self, candidate: Candidate, *, patient: bool = False) -> None:
        super().test(candidate, patient=patient)
        self.choice.note_a_verdict(candidate, self._refined_from.pop(candidate.body, None))

    def forget_verdicts(self) -> None:
        super().forget_verdicts()
        self.choice.forget_verdicts()
        self._changes.clear()

    def _add_line(self, rollout: Rollout, line: str) -> Node:
        """Its parent keeps the tokens that the rollout passed over, as ways to other lines."""
        parent = rollout.node
        ways = []
        for place in rollout.passed if rollout.weight else []:
            ways.append(Deviations(place, rollout.feedback, rollout.weight, self.writer.rng))
            _, likeliest_chance = place.choices[0]
            rollout.weight *= likeliest_chance**_DOUBT
        rollout.passed.clear()
        parent.keep_open(*ways)
        node = parent.child(line) if line else parent
        rollout.node = node
        if rollout.feedback and not node.visits:
            node.refined_from = rollout.feedback.failure
        self.grow(1 + len(ways), node)
        return node


def _is_due(rollout: Rollout) -> bool:
    return rollout.reply.has_news if rollout.reply else len(rollout.passed) >= _LONG_LINE
