"""An expectation as one more case of a parametrized test."""

import ast
import re
from dataclasses import dataclass

from lsr.review.answers.expectation import Expectation, is_float
from lsr.review.answers.quotes import with_quotes_of
from lsr.review.examples.calls import arguments_of
from lsr.review.naming import Naming
from lsr.source.function import Function, Module
from lsr.source.text import Edit, newline_near, parse


@dataclass(frozen=True)
class _CaseList:
    """A test that is only `assert f(a, b) == expected`, over a written-out list of cases."""

    columns: list[str]
    cases: ast.List
    call: ast.Call
    expected: str  # The column that holds the outcome.


def as_a_case(test: Function, subject: str, wanted: Expectation, naming: Naming) -> Edit | None:
    """None if the test has another form, or calls the function `subject` in another way."""
    case_list = _case_list_of(test)
    if (
        case_list is None
        or wanted.claim != "equals"
        or is_float(wanted.value)
        or wanted.comparer
        or wanted.is_nan
    ):
        return None
    cells = _cells(case_list, subject, wanted)
    if cells is None:
        return None
    respelled = naming.respelled([f"({', '.join(cells)})"], wanted.origins)
    [case] = with_quotes_of(test.module.text, respelled)
    return _appended(test.module, case_list.cases, case)


def _case_list_of(test: Function) -> _CaseList | None:
    match test.node.decorator_list, test.statements:
        case (
            [ast.Call(func=mark, args=[names, ast.List() as cases], keywords=[])],
            [ast.Assert(test=ast.Compare(ast.Call() as call, [ast.Eq()], [ast.Name(expected)]))],
        ) if cases.elts and ast.unparse(mark).endswith("parametrize"):
            return _CaseList(re.findall(r"\w+", ast.unparse(names)), cases, call, expected)
    return None


def _cells(case_list: _CaseList, subject: str, wanted: Expectation) -> list[str] | None:
    """The new case's value for each column."""
    match parse(wanted.call.shown).body:
        case [ast.Expr(value=ast.Call() as call)] if ast.unparse(call.func) == subject:
            values = dict(arguments_of(call))
        case _:
            return None
    names = dict(arguments_of(case_list.call))
    calls_the_subject = ast.unparse(case_list.call.func).rpartition(".")[2] == subject
    if not calls_the_subject or names.keys() != values.keys():
        return None
    cells = {ast.unparse(names[key]): ast.unparse(values[key]) for key in names}
    cells[case_list.expected] = wanted.value
    uses_a_column_twice = len(cells) <= len(names)
    if uses_a_column_twice or sorted(cells) != sorted(case_list.columns):
        return None
    return [cells[column] for column in case_list.columns]


def _appended(module: Module, cases: ast.List, case: str) -> Edit:
    """On a line of its own, if the last case is."""
    index = module.index
    last = cases.elts[-1]
    end = index.end_of(last)
    has_own_line = cases.lineno < last.lineno and last.end_lineno != cases.end_lineno
    if not (has_own_line and module.text.startswith(",", end)):
        return Edit.inserting(end, f", {case}")
    at = index.end_of_last_line(last)
    line = index.line(last.lineno - 1)
    indent = line.removesuffix(line.lstrip())
    return Edit.inserting(at, f"{newline_near(module.text, at)}{indent}{case},")
