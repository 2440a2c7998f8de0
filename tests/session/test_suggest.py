import pytest

from lsr.core.cancel import NEVER
from lsr.session.suggest import Suggester, tidy, window
from tests.toy import ToyModel


@pytest.mark.parametrize(
    ("before", "after", "written", "shown"),
    [
        ("x = ", "", "1```", "1"),
        ("x = '", "", "```'", "```'"),
        ("    ", "", "This function returns the sum.", ""),
        ("print(", ")", "len(x))", "len(x)"),
        ("f(", "):", "a, b):", "a, b"),
        ("print(", ")", "len(x", ""),
        ("a = 1\n", "", "a = 1", ""),
        ("", "\n\nreturn y", "return y", ""),
        ("a = 1\n", "", "b = 2  ", "b = 2"),
    ],
)
def test_filters(before, after, written, shown):
    assert tidy(written, before, after) == shown


def test_typing_along_a_suggestion_costs_no_inference():
    engine = ToyModel([], suggestion="total + 1")
    suggester = Suggester()
    assert suggester.suggest(engine, "x = \n", 4, NEVER) == "total + 1"
    spent = engine.evaluated
    assert suggester.remembered("x = tot\n", 7) == "al + 1"
    assert suggester.remembered("x = top\n", 7) == ""
    assert engine.evaluated == spent


def test_the_window_is_small_and_its_start_rarely_moves():
    text = "".join(f"line{n}\n" for n in range(200))
    windows = [window(text, text.index(f"line{n}\n"))[0] for n in range(100, 120)]
    assert len({each.partition("\n")[0] for each in windows}) <= 2
    assert all(9 <= each.count("\n") <= 30 for each in windows)
