"""Climbing from a near miss, on the toy model with either habit of splitting lines."""

import pytest

from lsr.search.priors import prior
from lsr.search.rewriting import Opening, Rewrite
from tests import toy
from tests.search.support import DoublingJudge, drawn, finish, make

CASES = [(x, 2 * x) for x in range(9)] + [(-1, 0), (100, 99)]
TAIL = "a = y\nb = a\nc = b\nreturn c"
NEAR = f"y = x * 2\n{TAIL}"
NEARER = f"y = x * 2\ny = max(y, 0)\n{TAIL}"
RIGHT = f"y = x * 2\ny = max(y, 0)\nif x > 9:\n    y = 99\n{TAIL}"
FAR = {f"return {n}": 1 for n in range(200, 230)}


@pytest.fixture(params=[toy.SMOLLM2, toy.QWEN], ids=["smollm2", "qwen"], autouse=True)
def habit(request, monkeypatch):
    monkeypatch.setattr(toy.ToyModel, "pieces", request.param)


def climbing(bodies, refined, **parameters):
    search = make("lsr", bodies, refined, width=4, **parameters)
    search.judge = DoublingJudge(CASES)
    return finish(search)


def test_a_near_miss_is_mended_a_line_at_a_time_although_the_model_would_copy_it():
    search = climbing([NEAR], {NEAR: 1000, NEARER: 100, RIGHT: 10})
    assert search.judge.judged == [f"{body}\n" for body in (NEAR, NEARER, RIGHT)]
    shown = {prompt.feedback for prompt in search.writer.model.prompts} - {None}
    assert {each.failure.count("assert f(") for each in shown if each.text} == {2, 1}


def test_the_lines_after_the_change_are_kept_and_not_written_again():
    search = climbing([NEARER], {NEARER: 100, RIGHT: 1})
    assert search.pool.is_solved
    assert not any(
        b"y = 99" in text and b"b = a" in text for _, text, _ in search.writer.model.asked
    )


def test_the_tree_that_the_manual_draws():
    first = "y = x * 2\nreturn y"
    second = "y = x * 2\ny = max(y, 0)\nreturn y"
    third = "y = x * 2\ny = max(y, 0)\nreturn min(y, 99)"
    assert drawn(climbing([first], {first: 100, second: 10, third: 1}).root) == [
        "y = x * 2 | 3 0.91",
        "  return y | 1 0.82",
        "  y = max(y, 0) | 2 0.95",
        "    return y | 1 0.91",
        "    return min(y, 99) | 1 1.00",
    ]


def test_rewards_choose_which_body_to_refine():
    def first_refined(*without):
        search = climbing({"return -7": 9, NEAR: 1}, {NEAR: 1}, without=frozenset(without))
        prompts = search.writer.model.prompts
        return next(each.feedback.text for each in prompts if each.feedback and each.feedback.text)

    assert "x * 2" in first_refined()
    assert "-7" in first_refined("reward")


def test_refining_that_gains_nothing_gives_way_to_new_bodies():
    search = climbing({NEAR: 1000, **FAR, RIGHT: 0.5}, {NEAR: 1})
    prompts = search.writer.model.prompts
    readings = [each for each in prompts if each.written.count("\n") == NEAR.count("\n") + 1]
    assert search.pool.is_solved and 1 <= len(readings) <= 3


def test_a_new_guard_is_also_tried_beside_an_old_one_with_the_same_error():
    old = ["if x < 0:\n", "    raise Bad\n", "return x\n"]
    rewrite = Rewrite(None, old, Opening(1, "if x >", is_preferred=False))
    assert rewrite.programs_after("if x > 9:\n", "if x > 9:\n") == []
    new = "if x > 9:\n    raise Bad\n"
    assert rewrite.programs_after(new, old[1]) == [new + old[2], new + "".join(old)]


@pytest.mark.parametrize(
    ("line", "piece", "likeliest", "is_a_change"),
    [
        (b"        y = 1", b"\n   ", b"\n       ", True),
        (b"", b"   ", b"       ", True),
        (b"    f(x", b")\n\n", b")\n", False),
        (b"    y =", b' "', b" '", False),
    ],
)
def test_another_depth_is_more_than_style(line, piece, likeliest, is_a_change):
    assert (prior(line, piece, likeliest) >= 1) == is_a_change
