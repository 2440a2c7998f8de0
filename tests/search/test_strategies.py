"""What all strategies share, and the paper's."""

import contextlib
import math

import pytest

from lsr.core.errors import Stopped
from lsr.core.settings import STRATEGIES
from lsr.search.tree import Node
from tests.search.support import CRASH, HALF, RIGHT, WRONG, drawn, finish, make

SEARCHING = sorted(set(STRATEGIES) - {"greedy", "top-p", "beam"})


@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_finds_the_only_program(name):
    assert finish(make(name, [RIGHT])).pool.best.body == RIGHT + "\n"


@pytest.mark.parametrize("name", SEARCHING)
def test_searching_strategies_get_past_failures_and_repeat_no_work(name):
    bodies = {WRONG: 5, "y = x * 2\nreturn x": 1, HALF: 1, RIGHT: 1}
    search = finish(make(name, bodies, width=2))
    assert search.pool.is_solved
    assert len(search.judge.judged) == len(set(search.judge.judged)) == search.pool.judged > 1
    assert len(search.writer.model.asked) == len(set(search.writer.model.asked))


@pytest.mark.parametrize("name", ["greedy", "top-p", "beam"])
def test_one_shot_strategies_do_not_choose_by_the_tests(name):
    assert finish(make(name, {WRONG: 99, RIGHT: 1})).judge.judged == [WRONG + "\n"]


@pytest.mark.parametrize("name", ["lsr", "lsr-paper", "best-of-n"])
def test_the_best_program_seen_is_kept(name):
    search = finish(make(name, {WRONG: 2, HALF: 1, CRASH: 1}, rollouts=20))
    assert (search.pool.best.body, search.pool.best.reward) == (HALF + "\n", 0.5)


@pytest.mark.parametrize("name", STRATEGIES)
def test_an_interruption_of_every_call_changes_nothing(name):
    def interrupted(call):
        def every_other(*arguments, **options):
            every_other.fails = not getattr(every_other, "fails", False)
            if every_other.fails:
                raise Stopped
            return call(*arguments, **options)

        return every_other

    bodies = {WRONG: 4, "y = x.real / 0\nreturn y": 3, HALF: 2, CRASH: 1}
    calm, rough = (make(name, bodies, width=2, rollouts=6) for _ in range(2))
    for owner, methods in (
        (rough.judge, "judge prune_reason"),
        (rough.writer.model, "encode next_tokens"),
    ):
        for method in methods.split():
            setattr(owner, method, interrupted(getattr(owner, method)))
    while not rough.is_exhausted:
        with contextlib.suppress(Stopped):
            rough.step()
    assert drawn(rough.root) == drawn(finish(calm).root) != []
    assert rough.writer.model.asked == calm.writer.model.asked


@pytest.mark.parametrize("name", sorted(set(STRATEGIES) - {"lsr"}))
def test_to_fix_a_body_every_strategy_is_shown_it_with_its_failure(name):
    search = finish(make(name, [WRONG], refined=[RIGHT], present=HALF + "\n"))
    assert search.pool.is_solved
    feedback = search.writer.model.prompts[0].feedback
    assert feedback.text == "    y = x + 2\n    return y\n"
    assert feedback.failure == "assert f(5) == 10\n  but it gave 7 in place of 10"


def test_the_papers_tree_after_one_rollout():
    bodies = dict.fromkeys([WRONG, HALF], 1)
    search = finish(make("lsr-paper", bodies, refined=["y = 3\nreturn y"], rollouts=1, width=4))
    plain = [node for node in search.root.children if not node.refined_from]
    low = [node for node in plain if node.reward < 0.5]
    refined = [node for node in search.root.children if node.refined_from]
    assert len(plain) == 3 > len(low) == len(refined) > 0
    assert {node.line for node in refined} == {"    y = 3\n"}
    assert all("f(2) == 4\n  but it gave 0" in node.refined_from for node in refined)
    assert not any(node.children for node in search.root.children)
    assert (search.root.visits, search.root.total_reward) == (3 + len(low), 0.5 * (3 - len(low)))


def test_a_child_continues_from_its_parents_context_and_line_for_nothing():
    search = finish(make("l-mcts", [HALF], children=2, rollouts=2))
    assert drawn(search.root) == [
        "y = x + 2 | 3 0.50",
        *["  return y | 1 0.50"] * 2,
        "y = x + 2 | 1 0.50",
    ]
    assert search.writer.tokens == finish(make("greedy", [HALF])).writer.tokens


def test_uct_is_the_papers_formula():
    search = make("lsr-paper", [])
    search.rollouts = 10
    assert search.uct(Node(visits=4, total_reward=1)) == pytest.approx(
        0.25 + 4 * math.sqrt(math.log(10) / 4)
    )


@pytest.mark.parametrize(
    ("bodies", "first"),
    [
        (["password = x\nreturn password", WRONG], "password = x"),
        (["passed = x\nreturn passed", WRONG], "passed = x"),
        (["pass", WRONG], "y = 0"),
        (["...", '"""Again."""\nreturn 1', "# Hm.\nreturn 1", WRONG], "y = 0"),
    ],
)
def test_filler_is_not_written_but_a_name_that_starts_like_it_is(bodies, first):
    assert finish(make("greedy", bodies)).pool.best.body.partition("\n")[0] == first


@pytest.mark.parametrize("name", ["reflexion", "best-of-n"])
def test_sampling_ends_once_it_only_repeats_itself(name):
    search = make(name, ["return x"], ["return x"])
    finish(search)
    assert search.is_exhausted and not search.pool.is_solved
