"""Which cases of the tests the model is shown, and how."""

import ast

import pytest

from lsr.prompt.excerpts import excerpts
from lsr.source.function import Module

FUNCTION = Module("def f(x): ...", "m.py").named("f")


def shown(source, *run):
    return excerpts({node.name: node for node in ast.parse(source).body}, FUNCTION, *run)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def test():\n  assert f(1)\n  assert g()\n  assert f(2)", ["assert f(1)", "assert f(2)"]),
        ("def test():\n  'Doc.'\n  x = 1\n  assert f(x)", ["x = 1\nassert f(x)"]),
        ("@mark.parametrize('x, y', [(1, 2), param(3, 4)])\ndef test(x, y): assert f(x) == y", ["assert f(1) == 2", "assert f(3) == 4"]),
        ("@mark.parametrize('x', [[1]])\ndef test(x): assert f(x) is x", ["x = [1]\nassert f(x) is x"]),
        ("@mark.skip\ndef test_a(): assert f(1)\ndef test_b(): assert f(2)", ["assert f(2)"]),
        ("def test_a(): assert g(1)\ndef test_b(): assert f(2)", ["assert f(2)"]),
    ],
)  # fmt: skip
def test_cases_are_read_from_the_source(source, expected):
    assert shown(source) == expected


def test_a_failing_case_comes_first_with_the_values_of_its_run():
    cases = [
        {"key": "test", "id": f"test[{x}]", "outcome": "passed", "values": {"x": x}} for x in "123"
    ]
    assert shown("def test(x): assert f(x)", cases, ["test[3]"])[0] == "assert f(3)"
