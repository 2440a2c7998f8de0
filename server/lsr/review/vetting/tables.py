"""Spotting a body that only repeats the tests' answers for the tests' inputs."""

import ast
import calendar
from collections.abc import Collection, Iterable

from lsr.review.vetting.lookups import Lookup, literals_in, lookups_in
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
        self._lookups = list(lookups_in(self._tree, function))
        self._written = literals_in(self._tree)
        # What the signature or the old body names is part of the task.
        self._given = ORDINARY | literals_in(function.node.args)
        if function.body != body:
            self._given |= literals_in(ast.Module(function.statements, []))
        distinct = {call.arguments: call for call in calls if call.arguments}.values()
        self._tested = _values_in(distinct)
        # An answer that the docstring names has an input that leads to it.
        open_calls = [
            call for call in distinct if not _is_text(call.answer) or self._is_own(call.answer)
        ]
        # For each other call, the arguments of which only the tests speak.
        self._own = {call: set(filter(self._is_own, call.arguments)) for call in open_calls}

    @property
    def untested(self) -> set[str]:
        """Its keys, and the items of its collections, that no test has."""
        keys = {key for lookup in self._lookups for key in lookup.keys}
        nodes = ast.walk(self._tree)
        collections = (n for n in nodes if isinstance(n, ast.List | ast.Tuple | ast.Set))
        items = {item for each in collections for item in literals_in(each)}
        return {each for each in keys | items if not _is_collection(each)} - self._tested

    def is_a_cycle(self) -> bool:
        """Its answers are its own inputs, as with opposites."""
        inputs = {value for call in self._own for value in call.arguments}
        if len(inputs) < 2:
            return False
        return all(
            _is_text(call.answer) and call.answer in inputs and call.answer not in call.arguments
            for call in self._own
        )

    def answers_most_calls(self) -> bool:
        constant = [lookup for lookup in self._lookups if lookup.is_constant]
        keys = {key for lookup in constant for key in lookup.keys}
        answered = [call for call in self._own if keys.intersection(call.arguments)]
        own_keys = {value for call in answered for value in self._own[call] & keys}
        if not (own_keys and self._is_most(answered)):
            return False
        has_one_lookup_per_call = len(answered) == len(self._own) == len(constant)
        return len(own_keys) >= 2 or has_one_lookup_per_call

    def singles_out_a_call(self, *, is_fix: bool) -> bool:
        """By a case for just one tested call, whose arguments no task would name."""
        for call, own in self._own.items():
            for lookup in self._lookups:
                is_for_it = own and set(call.arguments) <= lookup.keys <= self._tested
                if is_for_it and _is_arbitrary(call, own, lookup, is_fix=is_fix):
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
        return self._is_most({call.answer for call in listed if not _has_a_label_for_answer(call)})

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
        is_an_enums_member = value[:1].isupper() and "(" not in value
        return not is_an_enums_member


def _is_arbitrary(call: TestedCall, own: set[str], lookup: Lookup, *, is_fix: bool) -> bool:
    """A number or a word may well have a meaning of its own. A collection or a phrase has none."""
    if any(map(_has_several_parts, own)):
        return True
    if is_fix:
        return bool(own - _SMALL)
    has_own_answer = lookup.is_constant and call.answer not in ORDINARY | _SMALL
    return has_own_answer and not any(map(_is_text, [call.answer, *own]))


def _has_several_parts(value: str) -> bool:
    if _is_collection(value):
        return "," in value
    return " " in value.strip("' ")


def _has_a_label_for_answer(call: TestedCall) -> bool:
    """A text that is made of the arguments' letters is derived from them, and is no label."""
    letters = set("".join(call.arguments).lower())
    return _is_text(call.answer) and not letters.issuperset(call.answer.lower())


def _is_collection(value: str) -> bool:
    return value.startswith(("(", "[", "{"))


def _is_text(value: str) -> bool:
    return value.startswith(("'", '"'))


def _values_in(calls: Iterable[TestedCall]) -> set[str]:
    """With the items of collections, and each call's arguments as one tuple."""
    found = set(ORDINARY)
    for call in calls:
        found |= {*call.arguments, call.answer, f"({', '.join(call.arguments)})"}
        for value in (*call.arguments, call.answer):
            if _is_collection(value):
                found |= literals_in(parse(value))
    return found
