"""The default search, on the toy model."""

import gc
import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsr.search import strategy as base
from lsr.search import tokens
from tests.search.support import HALF, RIGHT, WRONG, DoublingJudge, drawn, finish, make

NO_REFINE = frozenset({"refine"})
LINES = ["y = 0", "y = x + 2", "y = x - 2", "if x:\n    y = 1", "z = y"]
ENDS = ["return 1", "return y", "return y - 1"]
some_bodies = st.dictionaries(
    st.builds(
        lambda lines, end: "\n".join([*lines, end]),
        st.lists(st.sampled_from(LINES), max_size=3),
        st.sampled_from(ENDS),
    ),
    st.integers(1, 9),
    min_size=1,
)


@given(some_bodies, st.integers(1, 4), st.sampled_from([0, 1, 4, 100]), st.integers(1, 4))
def test_it_writes_every_program_once_and_pays_for_no_token_twice(bodies, width, c, m):
    search = make("lsr", bodies, width=width, exploration=c, children=m, without=NO_REFINE)
    assert sorted(finish(search).judge.judged) == sorted(body + "\n" for body in bodies)
    assert search.root.visits == search.rollouts == len(bodies)
    assert len(search.writer.model.asked) == len(set(search.writer.model.asked))


def test_an_easy_function_costs_one_greedy_rollout():
    search = finish(make("lsr", [RIGHT, WRONG], width=4))
    assert search.writer.tokens == finish(make("greedy", [RIGHT, WRONG])).writer.tokens


def test_the_tree_that_the_manual_draws():
    bodies = {HALF: 50, "y = x + 2\nreturn x": 25, "y = 0\nreturn y": 5, RIGHT: 1}
    assert drawn(finish(make("lsr", bodies, without=NO_REFINE)).root) == [
        "y = x + 2 | 2 0.25",
        "  return y | 1 0.50",
        "  return x | 1 0.00",
        "y = 0 | 1 0.00",
        "  return y | 1 0.00",
        "y = x * 2 | 1 1.00",
        "  return y | 1 1.00",
    ]


# The model prefers the first line that earns nothing. The rewarded one leads to the answer.
LURE = {f"y = 0\nreturn y - {n}": 20 - n for n in range(1, 9)}
LURE |= {"z = x + 2\nreturn z": 20, "z = x + 2\nreturn x * 2": 0.5}


def test_a_small_c_follows_the_rewards_and_a_large_one_the_model():
    def tried(c, *without):
        search = make("lsr", LURE, exploration=c, without=NO_REFINE.union(without))
        return finish(search).pool.judged

    assert tried(0.05) < tried(100) == tried(0.05, "reward") == len(LURE)


def test_m_bounds_how_fast_a_node_gains_children():
    bodies = {f"y = {a}\nreturn y - {b}": 0.02**b for a in range(20, 40) for b in range(9)}
    lines = {
        m: len(
            finish(make("lsr", bodies, children=m, rollouts=15, without=NO_REFINE)).root.children
        )
        for m in (1, 9)
    }
    assert lines[1] <= 8 and lines[9] > 12


def test_a_fix_rewrites_no_line_below_a_hopeless_one_until_the_tests_change():
    present = "y = x / 0\nz = y\nreturn z\n"
    search = finish(make("lsr", ["y = x / 0\nnever = 1\nreturn x"], present=present, without=NO_REFINE | {"surprise", "edits"}))  # fmt: skip
    assert search.root.children[0].pruned == "It divides by zero."
    assert not any("never" in body for body in search.judge.judged)
    search.forget_verdicts()
    assert not search.root.children[0].pruned


def test_the_first_rollout_is_finished_even_if_it_is_hopeless():
    body = "if x:\n    return x / 0\nreturn x\n"
    assert finish(make("lsr", [body])).pool.best.body == body


def test_it_reminds_the_model_of_the_failing_case_without_the_failed_body():
    search = finish(make("lsr", [HALF], refined=[RIGHT], without=frozenset({"rewrite"})))
    first, second = (prompt.feedback for prompt in search.writer.model.prompts)
    assert search.pool.is_solved and first is None and second.text is None
    assert "assert f(5) == 10" in second.failure and "f(2)" not in second.failure
    assert [node.refined_from for node in search.root.children] == ["", second.failure]
    assert not finish(make("lsr", [HALF], refined=[RIGHT], without=NO_REFINE)).pool.is_solved


def test_a_repair_keeps_the_lines_that_are_right():
    present = "y = x * 3\nkept = y\nreturn kept\n"
    search = finish(make("lsr", ["y = x * 2\nreturn None"], present=present))
    assert search.pool.best.body == "y = x * 2\nkept = y\nreturn kept\n"


def test_new_tests_rescore_the_tree_without_a_token():
    search = finish(make("lsr", [HALF, RIGHT]))
    spent = search.writer.tokens
    search.judge = DoublingJudge(cases=[(2, 4), (7, 9)])
    search.pool.invalidate()
    search.forget_verdicts()
    assert search.root.total_reward == 0
    assert finish(search).pool.best.body == HALF + "\n"
    assert [node.mean_reward for node in search.root.children] == [1, 0.5]
    assert search.writer.tokens == spent


@pytest.mark.slow
def test_memory_stays_flat_but_for_the_bodies_themselves(monkeypatch):
    """With the bounds and the length both scaled down from a laptop's minute."""
    monkeypatch.setattr(base, "LARGEST_TREE", 256)
    monkeypatch.setattr(tokens, "MOST_ANSWERS", 256)
    search = make("lsr", [WRONG], endless=True, without=NO_REFINE)
    held = []
    failed = search.judge.judge(WRONG)
    search.judge.judge = lambda *_, **__: failed
    tracemalloc.start()
    try:
        for step in itertools.count():
            search.step()
            search.writer.model.asked.clear()
            if search.writer.tokens >= 300 * (len(held) + 1):
                gc.collect()
                held.append(tracemalloc.get_traced_memory()[0] - 310 * search.pool.judged)
            if len(held) == 10 or step > 10**6:
                break
    finally:
        tracemalloc.stop()
    assert search.pool.judged > 1000 and len(list(search.root.walk())) < 600
    assert max(held[5:]) < 1.3 * max(held[:3])


@pytest.mark.parametrize("rows", [1, 4])
def test_other_rollouts_join_the_first_only_in_spare_rows(rows):
    search = make("lsr", [RIGHT, HALF, WRONG], width=4)
    most = 0
    search.writer.model.spare_rows = rows
    while not search.rollouts:
        search.step()
        most = max(most, len(search.writer.rollouts))
    assert (most > 1) == (rows > 1)
