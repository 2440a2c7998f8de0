"""Where a body ends, and what is kept of what the model writes in and around it."""

import math
import re

import pytest

from lsr.core.protocols import Token
from lsr.search.constraints import without_filler
from lsr.source.helpers import definitions_in, with_helpers
from tests import toy
from tests.search.support import finish, make

LONG = "".join(f"x{'yz' * n} = x\n" for n in range(1, 120)) + "return x * 2\n"
ENDLESS = "".join(f"if x == {n}:\n    return {n}\n" for n in range(999))


@pytest.mark.parametrize("strategy", ["lsr", "best-of-n", "beam"])
def test_a_body_may_be_long(strategy):
    search = finish(make(strategy, [LONG]))
    assert search.pool.is_solved and search.writer.tokens > 400


def test_a_body_that_fills_the_context_is_cut_and_that_is_said(doubling, model, monkeypatch):
    monkeypatch.setattr(toy.ToyModel, "context", 50)
    model(LONG)
    message = doubling.cli("generate", "m.py::f", "--strategy", "greedy")[1]["message"]
    assert "cut short, because the model's context was full" in message


@pytest.mark.parametrize(
    ("strategy", "body", "reason"),
    [
        ("greedy", ENDLESS, "repeating"),
        ("beam", ENDLESS, "repeating"),
        ("greedy", "y = (x\nreturn y\n" + LONG, "bracket"),
    ],
    ids=["repeats", "beam", "bracket"],
)
def test_a_body_that_cannot_end_is_cut_early(strategy, body, reason):
    search = finish(make(strategy, [body]))
    (told,) = search.writer.cuts.values()
    assert reason in told and search.writer.tokens < 400


def test_a_helper_and_a_constant_below_the_function_are_kept_inside_it(doubling, model):
    model(
        "return twice(x)\n\nTIMES = 2\nUNUSED = 0\nx = 7\n\ndef twice(x):\n    return x * TIMES\n\n# Usage\nprint(1)"
    )
    status, result = doubling.cli("generate", "m.py::f")
    assert status == 0
    assert result["body"] == "TIMES = 2\n\ndef twice(x):\n    return x * TIMES\n\nreturn twice(x)\n"


@pytest.mark.parametrize(
    ("below", "names", "is_over"),
    [
        ("\ndef g():\n    return 1\n", [], False),
        ("\ndef g():\n    return 1\n```", ["g"], True),
        ("\n@cache\ndef g():\n    return 1\n\nN: int = 2\nprint(f(1))\n", ["g", "N"], True),
        ("\nif __name__ == '__main__':\n", [], True),
    ],
)
def test_definitions_end_where_the_model_turns_to_something_else(below, names, is_over):
    found, has_ended = definitions_in(below, ended=False)
    assert (list(found), has_ended) == (names, is_over)


def test_a_method_that_the_model_adds_becomes_a_function():
    below = "    def _a(self):\n        return self._b(1)\n    @staticmethod\n    def _b(n):\n        return n\n"
    found, _ = definitions_in(below, ended=True)
    assert with_helpers(
        "return self._a()\n", found, lambda text: set(re.findall(r"self\.(_\w)", text))
    ) == ("def _a(self):\n    return _b(1)\n\ndef _b(n):\n    return n\n\nreturn _a(self)\n")


@pytest.mark.parametrize(
    ("text", "chance_of_code", "first"),
    [
        (b"    y = 1\n   ", 0.2, b" return"),
        (b"    y = 1\n   ", 0.001, b" #"),
        (b"    return True ", 0.2, b" #"),
        (b"    # One.\n    # Two.\n   ", 0.001, b" return"),
        (b"    y = 'a", 0.2, b" #"),
    ],
)
def test_a_comment_is_left_out_only_where_the_model_has_code_to_write(text, chance_of_code, first):
    top = [(Token(1, b" #"), 0.0), (Token(2, b" return"), math.log(chance_of_code))]
    assert without_filler(top, text, b"")[0][0].piece == first


def test_bodies_that_differ_only_in_a_helper_below_are_each_tested(doubling, model):
    model(*(f"return h(x)\n\ndef h(y):\n    return y {rest}\n" for rest in ("+ 3", "* 2")))
    assert doubling.cli("generate", "m.py::f")[0] == 0


def test_a_first_line_that_goes_on_and_on_does_not_hold_up_other_bodies():
    names = ", ".join("a" + "".join("bc"[int(bit)] for bit in f"{n:b}") for n in range(999))
    search = finish(make("lsr", [f"table = [{names}]\nreturn table", "return x * 2"], width=2))
    assert search.pool.is_solved and search.writer.tokens < 500
