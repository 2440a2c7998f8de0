"""Finding, one after another, the calls that are most worth asking about."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from lsr.review.examples.calls import Call
from lsr.review.examples.edges.edge import GOOD, Edge
from lsr.review.examples.evidence import Evidence, Seen
from lsr.review.examples.inputs import Inputs
from lsr.review.examples.variations import Change, PlacedEdge

_WORTH_ASKING = 2.0
# What adds to the weight of a call's edge.
_CONTRADICTS_THE_DOCSTRING = 1000.0
_CHANGED_BY_THE_FIX = 100.0
_RIVALS_DIFFER = 30.0
_RAISES = 4.0
_RUNS_A_NEW_LINE = 1.5
_TAKES_A_NEW_PATH = 1.0
_TELLS_A_MUTANT = 1.9
# What takes away from it, for each row on show that is like it.
_SAME_FAMILY = 1.5
_SAME_PLACE = 0.1
_SAME_OUTCOME = 0.5
_RAISES_AGAIN = 1.0
# What takes away from an empty group that gives nothing, as anyone would expect.
_GOES_WITHOUT_SAYING = 3.2
_NOTHING = ("[]", "()", "{}", "set()", "''", "0", "0.0", "False")
_SHRINKS = 3
_MOST_SIMPLER = 25


@dataclass(frozen=True)
class Novelty:
    """What a call shows that neither the tests nor the rows on show do."""

    edge: PlacedEdge | None
    lines: frozenset[int]
    mutants: frozenset[int]
    rivals: frozenset[int]
    raises: bool
    weight: float

    @property
    def is_in_doubt(self) -> bool:
        """Another body or the docstring gives something else."""
        return self.weight >= _RIVALS_DIFFER / 2


class Chooser:
    def __init__(self, inputs: Inputs, evidence: Evidence, shown: Collection[Call]) -> None:
        self._inputs = inputs
        self._evidence = evidence
        self._seen = evidence.seen
        self._edges_of = inputs.variations.edges_of
        self._taken: set[Call] = set()
        # What the tests and the rows so far have settled.
        self._edges: set[PlacedEdge] = set()
        self._lines: set[int] = set()
        self._mutants: set[int] = set()
        self._paths: set[frozenset[int]] = set()
        self._errors: set[tuple[str, frozenset[int]]] = set()
        # Only of the rows.
        self._rivals: set[int] = set()
        self._likes = Counter[object]()
        self._has_shown_no_change = False

        evidence.gather([*shown, *inputs.tested, *inputs.untested])
        for call in inputs.tested:
            self._settle(call)
        for call, outcome in inputs.documented.items():
            if outcome and call in self._seen and not self._seen[call].documented:
                self._settle(call)
        for call in shown:
            self.note_as_shown(call, self.novelty_of(call))
        self._idle_roles = self._find_idle_roles()

    def choose(self) -> tuple[Call, Novelty] | None:
        """The most telling call that is left, in its simplest form. None if the rest is noise."""
        calls = (call for call in self._inputs.untested if call in self._seen)
        novelties = {call: self.novelty_of(call) for call in calls if call not in self._taken}
        worthy = [call for call, novelty in novelties.items() if self._is_worthy(call, novelty)]
        if not worthy:
            return None
        call = max(worthy, key=lambda each: (novelties[each].weight, *self._plainness(each)))
        self._taken.add(call)
        simplest = self._simplest(call, novelties[call])
        self._taken.add(simplest)
        return simplest, novelties[call]

    def _plainness(self, call: Call) -> tuple[bool, int]:
        """A changed argument is easier to spot than a changed field, and leaves objects sound."""
        change = self._inputs.changes.get(call)
        return change is not None and change.place.is_an_argument, -len(call.shown)

    def novelty_of(self, call: Call) -> Novelty:
        seen = self._seen.get(call) or Seen({}, (), None, None, frozenset(), frozenset())
        edges = {key: edge for key, edge in self._edges_of(call).items() if key not in self._edges}
        weights = {key: self._weight_of(key, edge) for key, edge in edges.items()}
        best = max(edges, key=lambda key: edges[key].weight, default=None)
        lines = seen.lines - self._lines
        mutants = seen.mutants - self._mutants
        rivals = seen.rivals - self._rivals
        raises = "error" in seen.own and (seen.own["text"], seen.lines) not in self._errors
        weight = max([0.0, *weights.values()])
        weight += min([0, *(edge.weight for edge in edges.values())])
        if mutants:
            weight += _TELLS_A_MUTANT
        weight -= _SAME_OUTCOME * self._likes[seen.own.get("text")]
        if raises:
            weight += _RAISES
        elif "error" in seen.own:
            weight -= _RAISES_AGAIN
        elif lines:
            weight += _RUNS_A_NEW_LINE
        elif seen.lines not in self._paths:
            weight += _TAKES_A_NEW_PATH
        is_empty = best is not None and edges[best].family == "no items"
        if is_empty and not lines and seen.own.get("text") in _NOTHING:
            weight -= _GOES_WITHOUT_SAYING
        if rivals:
            weight += _RIVALS_DIFFER
        if seen.before and not self._likes[seen.own["text"]]:
            weight += _CHANGED_BY_THE_FIX
        if seen.documented:
            weight += _CONTRADICTS_THE_DOCSTRING
        return Novelty(best, lines, mutants, rivals, raises, weight)

    def note_as_shown(self, call: Call, novelty: Novelty) -> None:
        if novelty.edge:
            edge = self._edges_of(call)[novelty.edge]
            self._likes.update([novelty.edge.place, (edge.family or edge.words,)])
        if seen := self._seen.get(call):
            self._likes[seen.own["text"]] += 1
            self._rivals |= seen.rivals
            self._has_shown_no_change |= self._changes_nothing(call)
        self._settle(call)

    def _settle(self, call: Call) -> None:
        self._taken.add(call)
        self._edges.update(self._edges_of(call))
        if seen := self._seen.get(call):
            self._lines |= seen.lines
            self._paths.add(seen.lines)
            self._mutants |= seen.mutants
            if "error" in seen.own:
                self._errors.add((seen.own["text"], seen.lines))

    def _weight_of(self, key: PlacedEdge, edge: Edge) -> float:
        alike = self._likes[(edge.family or edge.words,)]
        if edge.family == "member":  # Each member is a case of its own.
            alike = 0
        return edge.weight - _SAME_FAMILY * alike - _SAME_PLACE * self._likes[key.place]

    def _is_worthy(self, call: Call, novelty: Novelty) -> bool:
        if novelty.is_in_doubt:
            return True
        own = self._seen[call].own
        if "error" in own and not novelty.raises and self._likes[own["text"]]:
            return False  # A row has this error from the same lines.
        if self._changes_nothing(call) and self._has_shown_no_change:
            return False
        change = self._inputs.changes.get(call)
        if change and "." in call.then and own["text"] == change.new:  # A field only stores it.
            return False
        if change and change.place.role in self._idle_roles:
            is_required = change.place.is_an_argument and f"{change.place.name}=" not in call.main
            return is_required and novelty.weight >= GOOD
        return novelty.weight >= _WORTH_ASKING

    def _changes_nothing(self, call: Call) -> bool:
        """For a function that works in place, one such row is enough."""
        seen = self._seen.get(call)
        return bool(call.then and seen and seen.own["text"] in call.shown)

    def _find_idle_roles(self) -> set[str]:
        """Values that the body ignores or only hands on, such as an item's name in a total."""
        effects = defaultdict[str, list[bool]](list)
        for call, change in self._inputs.changes.items():
            is_a_label = change.old.startswith(("'", '"'))
            name = change.place.name.lower()
            is_asked_for = change.place.is_an_argument or (name and self._inputs.hints.says(name))
            has_run = call in self._seen and change.seed in self._seen
            if has_run and change.place.role and (is_a_label or not is_asked_for):
                effects[change.place.role].append(self._has_an_effect(call, change))
        return {role for role, found in effects.items() if not any(found)}

    def _has_an_effect(self, call: Call, change: Change) -> bool:
        before = self._seen[change.seed].own["text"]
        after = self._seen[call].own["text"]
        old = change.old.strip("'")
        new = change.new.strip("'")
        echoes = [
            before.replace(old, new),
            before.replace(old, new, 1),
            new.join(before.rsplit(old or " ", 1)),
        ]
        return after != before and after not in echoes

    def _simplest(self, call: Call, novelty: Novelty) -> Call:
        if call not in self._inputs.changes:  # It is the docstring's own.
            return call
        about = novelty.edge.place if novelty.edge else None
        for _ in range(_SHRINKS):
            simpler = [
                each
                for each in self._inputs.variations.simpler(call, about)
                if each not in self._taken
            ]
            simpler = [
                each for each in simpler if not novelty.edge or novelty.edge in self._edges_of(each)
            ]
            self._evidence.gather(simpler[:_MOST_SIMPLER])
            as_telling = (each for each in simpler if self._is_as_telling(each, call))
            found = next(as_telling, None)
            if found is None:
                break
            call = found
        return call

    def _is_as_telling(self, simpler: Call, call: Call) -> bool:
        """It must tell the same other bodies from this one, and end in the same way."""
        if simpler not in self._seen:
            return False
        new = self._seen[simpler]
        old = self._seen[call]
        if new.own.get("error") != old.own.get("error") or (old.before and not new.before):
            return False
        if self._changes_nothing(simpler) != self._changes_nothing(call):
            return False
        if old.rivals or old.before:
            return new.rivals >= old.rivals
        return new.lines == old.lines and new.mutants >= old.mutants - self._mutants
