import math
import random
import textwrap

import pytest

from lsr.core.protocols import Feedback, Line
from lsr.core.settings import STRATEGIES
from lsr.core.verdict import Attempt, Program, TestResult, Verdict
from lsr.search import strategies
from lsr.search.base import Parameters
from lsr.search.tree import Node
from tests.scripted import ScriptedWriter

RIGHT, HALF, WRONG, CRASH = (
    "y = x * 2\nreturn y",
    "y = x + 2\nreturn y",
    "y = 0\nreturn y",
    "return x.nope",
)


class DoublingJudge:
    def __init__(self, cases=((2, 4), (5, 10))):
        self.cases, self.judged, self.checked = cases, [], []

    def judge(self, body):
        self.judged.append(body)
        return Attempt(
            Program(body), Verdict(tuple(self._test(body, *case) for case in self.cases))
        )

    def _test(self, body, given, wanted):
        names = {}
        try:
            exec("def f(x):\n" + textwrap.indent(body, " "), names)
            got = names["f"](given)
        except Exception as error:
            return TestResult("t", "failed", repr(error), raised=type(error).__name__)
        outcome = "passed" if got == wanted else "failed"
        return TestResult(
            "t", outcome, statement=f"f({given})", actual=str(got), expected=str(wanted)
        )

    def meaning(self, code):
        return code

    def dooms(self, prefix):
        self.checked.append(prefix)
        return "It divides by zero." if "/ 0" in prefix else ""


def make(name, bodies, refined=(), width=2, **parameters):
    writer = ScriptedWriter(bodies, refined, width=width)
    return strategies.create(
        name, writer, DoublingJudge(), Parameters(**parameters), random.Random(0)
    )


def finish(search):
    for _ in range(5000):
        if search.solved or search.exhausted:
            return search
        search.step()
    raise AssertionError("The search never ended.")


@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_finds_the_only_program(name):
    assert finish(make(name, [RIGHT])).best.program.body == RIGHT + "\n"


@pytest.mark.parametrize("name", sorted(set(STRATEGIES) - {"greedy", "top-p", "beam"}))
def test_searching_strategies_get_past_failures_and_judge_nothing_twice(name):
    search = finish(make(name, [WRONG, "y = x * 2\nreturn x", HALF, RIGHT]))
    assert search.solved
    assert len(search.judge.judged) == len(set(search.judge.judged)) == search.candidates


@pytest.mark.parametrize("name", ["greedy", "top-p", "beam"])
def test_one_shot_strategies_do_not_choose_by_the_tests(name):
    search = finish(make(name, [WRONG, WRONG, RIGHT]))
    assert search.judge.judged == [WRONG + "\n"]


@pytest.mark.parametrize("name", ["lsr", "lsr-paper", "best-of-n"])
def test_the_best_program_seen_is_kept(name):
    search = finish(make(name, [WRONG, HALF, CRASH], rollouts=6))
    assert (search.best.program.body, search.best.verdict.reward) == (HALF + "\n", 0.5)


def test_the_published_tree_after_one_rollout():
    search = finish(
        make("lsr-paper", [WRONG, HALF, "y = 1\nreturn y"], refined=["y = 3\nreturn y"], rollouts=1)
    )
    tree = [
        (n.line.strip(), n.supplement.strip(), n.reward, bool(n.refined_from))
        for n in search.root.children
    ]
    assert tree == [
        ("y = 0", "return y", 0, False),
        ("y = x + 2", "return y", 0.5, False),
        ("y = 1", "return y", 0, False),
        *[("y = 3", "return y", 0, True)] * 2,
    ]
    assert (search.root.visits, search.root.total_reward) == (5, 0.5)
    assert search.writer.requests[3].feedback.failure == "`f(2)` fails: it gave 0, expected 4"


def test_a_child_continues_from_its_parents_context_and_line():
    search = finish(make("l-mcts", [WRONG, HALF], children=2, rollouts=2))
    assert [request.context for request in search.writer.requests] == [
        "",
        "",
        *["    y = x + 2\n"] * 2,
    ]


def test_uct_is_the_papers_formula():
    assert Node(visits=4, total_reward=1).uct(10, 4) == pytest.approx(
        0.25 + 4 * math.sqrt(math.log(10) / 4)
    )


def test_lsr_stops_a_rollout_at_a_doomed_line():
    search = finish(make("lsr", ["if x:\n    return x / 0\nnever = 1\nreturn x", RIGHT]))
    assert search.solved and "never = 1" not in search.writer.written
    assert [node.cut for node in search.root.walk() if node.cut] == ["It divides by zero."]
    assert search.judge.checked == ["if x:\n    return x / 0\n"]


def test_lsr_refines_with_the_failing_test_and_without_the_failed_program():
    search = finish(make("lsr", [HALF], refined=[RIGHT], rollouts=6))
    assert search.solved
    assert {request.feedback for request in search.writer.requests} == {
        None,
        Feedback(None, "f(5)"),
    }
    assert [node.refined_from for node in search.root.children] == ["", "f(5)"]
    without = make("lsr", [HALF], refined=[RIGHT], rollouts=6, without=frozenset({"refine"}))
    assert not finish(without).solved


def test_lsr_does_not_judge_a_parked_rollout():
    search = make("lsr", [WRONG, RIGHT], width=1, rollouts=2)
    advance = search.writer.advance
    search.writer.advance = lambda: [
        Line(line.stream, "", last=True, parked=True) if line.last and line.stream else line
        for line in advance()
    ]
    assert finish(search).judge.judged == [WRONG + "\n"]
    assert [request.may_park for request in search.writer.requests] == [False, True]


def test_a_repair_keeps_the_lines_that_are_right():
    writer = ScriptedWriter(["y = x * 2\nreturn None"])
    seed = "y = x * 3\nkept = y\nreturn kept\n"
    search = finish(
        strategies.repair(seed, writer, DoublingJudge(), Parameters(), random.Random(0))
    )
    assert search.best.program.body == "y = x * 2\nkept = y\nreturn kept\n"


def test_another_solution_and_then_rescoring_without_writing():
    search = finish(make("lsr", ["return 4 if x < 3 else 10", RIGHT]))
    first = search.best.program.body
    search.pause()
    search.decline_best()
    assert finish(search).best.program.body == RIGHT + "\n" != first
    written = search.writer.tokens
    list(search.rescore(DoublingJudge(cases=[(2, 4), (7, 10)])))
    assert (search.best.verdict.reward, search.writer.tokens) == (0.5, written)
