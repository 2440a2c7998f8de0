"""Spotting a body that only repeats the tests' answers for the tests' inputs."""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from lsr.source.function import Function
from lsr.source.imports import bound_in
from lsr.source.junk.task import ORDINARY, Prose, TestedCall, literal
from lsr.source.text import parse

_ASKS_FOR_A_TABLE = (
    r"table|look(s|ed)?[ -]?up|stands? for|(name|code|symbol|abbreviation)s? (of|for)|maps?"
)
_LOOPS = ast.For | ast.While | ast.comprehension
# Small numbers are base cases as often as not.
_SMALL = frozenset(map(repr, range(-3, 13)))


@dataclass(frozen=True)
class _Entry:
    """A branch or an item that is chosen by comparing with these values."""

    keys: frozenset[str]
    is_constant: bool


def may_be_a_table(body: str) -> bool:
    """Whether it is worth learning what the tests' calls are."""
    return bool(_literals_in(parse(body)) - ORDINARY)


def is_table(function: Function, body: str, calls: Collection[TestedCall]) -> bool:
    """What the docstring, the signature or the old body names is part of the task."""
    tree, prose = parse(body), Prose(function)
    if prose.says(_ASKS_FOR_A_TABLE):
        return False
    if any(isinstance(node, _LOOPS) for node in ast.walk(tree)):
        # Its table feeds a computation, as the Roman numerals' does.
        tree.body = [node for node in tree.body if not isinstance(node, ast.Assign)]
    given = ORDINARY | _literals_in(function.node.args)
    if function.body != body:
        given |= _literals_in(ast.Module(function.statements, []))

    def is_the_tests_own(value: str) -> bool:
        is_member = value[:1].isupper() and "(" not in value  # Of an enum, which has only so many.
        return not (value in given or is_member or prose.names(value))

    distinct = {call.arguments: call for call in calls}.values()
    # An answer that the docstring names has an input that leads to it.
    open_calls = [
        call for call in distinct if not (_is_text(call.answer) and prose.names(call.answer))
    ]
    own = {
        call: frozenset(filter(is_the_tests_own, call.arguments))
        for call in open_calls
        if call.arguments
    }
    variables = {*bound_in(tree), *bound_in(function.node.args)}
    entries = list(_entries(tree, variables))
    answers = [call.answer for call in open_calls if call.answer and is_the_tests_own(call.answer)]
    return (
        _answers_most(entries, own)
        or _singles_one_out(entries, own, is_fix=not function.is_stub)
        or _lists_the_answers(tree, answers, distinct)
    )


def _answers_most(entries: list[_Entry], own: dict[TestedCall, frozenset[str]]) -> bool:
    constant = [entry for entry in entries if entry.is_constant]
    keys = {key for entry in constant for key in entry.keys}
    hits = [call for call in own if keys.intersection(call.arguments)]
    named = {value for call in hits for value in own[call] & keys}
    untested = keys - _tested(own)
    # A table with entries that no test asks for, such as the months, is knowledge.
    has_most = len(hits) >= 2 and len(hits) * 2 > len(own) and len(untested) <= 1
    has_own = len(named) >= 2 or (bool(named) and len(hits) == len(own) == len(constant))
    return has_most and has_own and len(constant) <= len(own) + 1


def _singles_one_out(
    entries: list[_Entry], own: dict[TestedCall, frozenset[str]], *, is_fix: bool
) -> bool:
    """A case for just one tested call, whose arguments no task would name."""
    tested = _tested(own)
    if any(entry.keys - tested for entry in entries if len(entry.keys) == 1) and not is_fix:
        return False
    for call, values in own.items():
        for entry in entries:
            if not (values and set(call.arguments) <= entry.keys <= tested):
                continue
            has_own_answer = entry.is_constant and call.answer not in ORDINARY | _SMALL
            if any(_is_peculiar(value) for value in values):
                return True
            if is_fix and values - _SMALL:
                return True
            if has_own_answer and not _is_text(call.answer) and not any(map(_is_text, values)):
                return True
    return False


def _lists_the_answers(tree: ast.AST, answers: list[str], calls: Collection[TestedCall]) -> bool:
    """Picked by position or by some trait, and with no number of its own."""
    nodes = list(ast.walk(tree))
    comparisons = {type(op) for n in nodes if isinstance(n, ast.Compare) for op in n.ops}
    computes = any(isinstance(node, ast.BinOp | ast.AugAssign | _LOOPS) for node in nodes)
    if computes or comparisons - {ast.Eq, ast.In}:
        return False
    written = _literals_in(tree)
    listed = {answer for answer in answers if answer in written and not _is_text(answer)}
    tested = {part for call in calls for part in _parts([*call.arguments, call.answer])}
    atoms = {each for each in written if each[0] not in "([{"}
    return len(listed) >= 2 and len(listed) * 2 > len(calls) and len(atoms - tested - ORDINARY) <= 1


def _tested(calls: Iterable[TestedCall]) -> set[str]:
    """The values that the calls hold, also each call's as one tuple."""
    found = set(ORDINARY)
    for call in calls:
        found |= {*_parts(call.arguments), f"({', '.join(call.arguments)})"}
    return found


def _is_text(value: str) -> bool:
    return value[:1] in ("'", '"')


def _is_peculiar(value: str) -> bool:
    """A collection or a phrase, where a number or a word may well have a meaning of its own."""
    return (value[0] in "([{" and "," in value) or (_is_text(value) and " " in value.strip("' "))


def _parts(values: Iterable[str]) -> set[str]:
    found = set(values)
    for value in list(found):
        if value[:1] in ("(", "[", "{"):
            found |= _literals_in(parse(value))
    return found


def _literals_in(tree: ast.AST) -> set[str]:
    return {value for node in ast.walk(tree) if (value := literal(node)) is not None}


def _keys(nodes: Iterable[ast.AST | None]) -> frozenset[str]:
    """A tuple may stand for one argument, or for several."""
    found = set()
    for node in nodes:
        parts = [node, *node.elts] if isinstance(node, ast.Tuple) else [node]
        found |= {value for part in parts if (value := literal(part)) is not None}
    return frozenset(found)


def _compared_with(test: ast.expr) -> frozenset[str]:
    keys: set[str] = set()
    for node in ast.walk(test):
        match node:
            case ast.Compare(
                ops=[ast.In()], comparators=[ast.Tuple() | ast.List() | ast.Set() as among]
            ):
                keys |= _keys(among.elts)
            case ast.Compare(ops=[ast.Eq() | ast.Is() | ast.NotEq()]):
                keys |= _keys([node.left, *node.comparators])
    return frozenset(keys)


def _entries(tree: ast.AST, variables: set[str]) -> Iterator[_Entry]:
    def is_constant(answer: ast.AST | None) -> bool:
        value = answer.value if isinstance(answer, ast.Return | ast.Assign) else answer
        names = {n.id for n in ast.walk(value) if isinstance(n, ast.Name)} if value else variables
        return isinstance(value, ast.expr) and names.isdisjoint(variables)

    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp) and (keys := _compared_with(node.test)):
            branch = node.body[0] if isinstance(node.body, list) else node.body
            yield _Entry(keys, is_constant(branch))
        elif isinstance(node, ast.match_case):
            values = (n.value for n in ast.walk(node.pattern) if isinstance(n, ast.MatchValue))
            if keys := _keys(values):
                yield _Entry(keys, is_constant(node.body[0]))
        elif isinstance(node, ast.Dict) and is_constant(node):
            yield from (_Entry(_keys([key]), is_constant=True) for key in node.keys)
