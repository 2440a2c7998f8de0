"""Spotting a body that only repeats the tests' answers for the tests' inputs."""

import ast
import calendar
from collections.abc import Collection, Iterable

from lsr.review.vetting.entries import Entry, entries_in, literals_in
from lsr.review.vetting.task import ORDINARY, Prose, TestedCall
from lsr.source.function import Function
from lsr.source.text import parse

_ASKS_FOR_A_TABLE = r"(look-?up|fixed|static|constant) (table|mapping)|hard-?coded|stands? for"
# Words of which there are only so many, so that tests may well name them all.
_CLOSED_SETS = {
    *map(str.lower, [*calendar.day_name, *calendar.day_abbr]),
    *map(str.lower, [*calendar.month_name, *calendar.month_abbr]),
    *"yes no true false on off north south east west up down left right".split(),
    *"debug info warning error critical get post put patch delete".split(),
}
# Small numbers are base cases as often as not.
_SMALL = frozenset(map(repr, range(-3, 13)))
_COMPUTES = ast.BinOp | ast.AugAssign | ast.For | ast.While | ast.comprehension


def may_be_a_table(body: str) -> bool:
    """Whether it is worth learning what the tests' calls are."""
    return bool(literals_in(parse(body)) - ORDINARY)


def is_table(function: Function, body: str, calls: Collection[TestedCall]) -> bool:
    prose = Prose(function)
    if prose.says(_ASKS_FOR_A_TABLE):
        return False
    table = _Table(function, body, calls, prose)
    if table.is_a_cycle():
        return False
    if not function.is_stub and table.singles_out_a_call(is_fix=True):
        return True
    # Entries that no test asks for, such as the other months, are knowledge.
    if len(table.untested) > 1:
        return False
    return (
        table.answers_most_calls()
        or table.singles_out_a_call(is_fix=False)
        or table.pairs_calls_with_answers()
        or table.lists_the_answers()
    )


class _Table:
    """A body, held against the values that only its tests have."""

    def __init__(
        self, function: Function, body: str, calls: Collection[TestedCall], prose: Prose
    ) -> None:
        self._tree = parse(body)
        self._prose = prose
        self._entries = list(entries_in(self._tree, function))
        self._written = literals_in(self._tree)
        # What the signature or the old body names is part of the task.
        self._given = ORDINARY | literals_in(function.node.args)
        if function.body != body:
            self._given |= literals_in(ast.Module(function.statements, []))
        distinct = {call.arguments: call for call in calls if call.arguments}.values()
        self._tested = _values_in(distinct)
        # An answer that the docstring names has an input that leads to it.
        open_calls = (c for c in distinct if not _is_text(c.answer) or self._is_own(c.answer))
        self._own = {call: set(filter(self._is_own, call.arguments)) for call in open_calls}

    @property
    def untested(self) -> set[str]:
        """Its keys, and the items of its collections, that no test has."""
        keys = {key for entry in self._entries for key in entry.keys}
        nodes = ast.walk(self._tree)
        collections = (n for n in nodes if isinstance(n, ast.List | ast.Tuple | ast.Set))
        items = {item for each in collections for item in literals_in(each)}
        return {each for each in keys | items if each[0] not in "([{"} - self._tested

    def is_a_cycle(self) -> bool:
        """Its answers are its own inputs, as with opposites."""
        inputs = {value for call in self._own for value in call.arguments}
        is_mapped = (_is_text(c.answer) and c.answer not in c.arguments for c in self._own)
        return len(inputs) > 1 and all(is_mapped) and {c.answer for c in self._own} <= inputs

    def answers_most_calls(self) -> bool:
        constant = [entry for entry in self._entries if entry.is_constant]
        keys = {key for entry in constant for key in entry.keys}
        hits = [call for call in self._own if keys.intersection(call.arguments)]
        named = {value for call in hits for value in self._own[call] & keys}
        has_own = len(named) >= 2 or (bool(named) and len(hits) == len(self._own) == len(constant))
        return self._is_most(hits) and has_own

    def singles_out_a_call(self, *, is_fix: bool) -> bool:
        """By a case for just one tested call, whose arguments no task would name."""
        for call, own in self._own.items():
            for entry in self._entries:
                is_for_it = own and set(call.arguments) <= entry.keys <= self._tested
                if is_for_it and _is_arbitrary(call, own, entry, is_fix=is_fix):
                    return True
        return False

    def pairs_calls_with_answers(self) -> bool:
        """In whatever form. Where calls share an answer, the body's bounds may be a real rule."""
        paired = [
            call
            for call, own in self._own.items()
            if own and own <= self._written and self._is_listed(call.answer)
        ]
        answers = {call.answer for call in self._own}
        return self._is_most(paired) and len(answers) == len(self._own)

    def lists_the_answers(self) -> bool:
        """Picked by position or by some trait, and with nothing computed."""
        nodes = list(ast.walk(self._tree))
        comparisons = {type(op) for n in nodes if isinstance(n, ast.Compare) for op in n.ops}
        if comparisons - {ast.Eq, ast.In} or any(isinstance(node, _COMPUTES) for node in nodes):
            return False
        listed = (call for call in self._own if self._is_listed(call.answer))
        return self._is_most({c.answer for c in listed if not _is_text(c.answer) or _is_derived(c)})

    def _is_most(self, found: Collection[object]) -> bool:
        return len(found) >= 2 and len(found) * 2 > len(self._own)

    def _is_listed(self, answer: str) -> bool:
        return answer in self._written and self._is_own(answer)

    def _is_own(self, value: str) -> bool:
        """Whether nothing but the tests speaks of it."""
        if value in self._given or self._prose.names(value):
            return False
        if _is_text(value):
            return len(value) > len("'x'") and value.strip("'").lower() not in _CLOSED_SETS
        return not (value[:1].isupper() and "(" not in value)  # An enum's member.


def _is_arbitrary(call: TestedCall, own: set[str], entry: Entry, *, is_fix: bool) -> bool:
    """A number or a word may well have a meaning of its own. A collection or a phrase has none."""
    if any(("," in each if each[0] in "([{" else " " in each.strip("' ")) for each in own):
        return True
    if is_fix:
        return bool(own - _SMALL)
    has_own_answer = entry.is_constant and call.answer not in ORDINARY | _SMALL
    return has_own_answer and not any(map(_is_text, [call.answer, *own]))


def _is_derived(call: TestedCall) -> bool:
    """Its answer is made of its arguments' letters, and so is no label."""
    return set(call.answer.lower()) <= set("".join(call.arguments).lower())


def _is_text(value: str) -> bool:
    return value[:1] in ("'", '"')


def _values_in(calls: Iterable[TestedCall]) -> set[str]:
    """With the items of collections, and each call's arguments as one tuple."""
    found = set(ORDINARY)
    for call in calls:
        found |= {*call.arguments, call.answer, f"({', '.join(call.arguments)})"}
        for value in (*call.arguments, call.answer):
            if value[:1] in ("(", "[", "{"):
                found |= literals_in(parse(value))
    return found
