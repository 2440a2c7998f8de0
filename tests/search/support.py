import random
import textwrap

from lsr.core.protocols import Insight
from lsr.core.verdict import Attempt, Program, TestResult, Verdict
from lsr.prompt.wording import PromptContext
from lsr.search import strategies
from lsr.search.pool import Pool
from lsr.search.strategy import Parameters
from lsr.search.writer import Writer
from tests.toy import ToyModel

CONTEXT = PromptContext("f", (), "", "def f(x):\n", "", "    ")
RIGHT = "y = x * 2\nreturn y"
HALF = "y = x + 2\nreturn y"
WRONG = "y = 0\nreturn y"
CRASH = "return x.nope"


class DoublingJudge:
    def __init__(self, cases=((2, 4), (5, 10))):
        self.cases = cases
        self.judged = []
        self.checked = []

    def judge(self, body, *, patient=False, to_beat=0):
        self.judged.append(body)
        return Attempt(
            Program(body), Verdict(tuple(self._test(body, *case) for case in self.cases))
        )

    def _test(self, body, given, wanted):
        names = {}
        try:
            exec("def f(x):\n" + textwrap.indent(body, " "), names)
            got = names["f"](given)
        except Exception as error:  # noqa: BLE001 - a body may raise anything
            return TestResult("t", "failed", repr(error), raised=type(error).__name__)
        outcome = "passed" if got == wanted else "failed"
        return TestResult(
            "t",
            outcome,
            statement=f"assert f({given}) == {wanted}",
            actual=str(got),
            expected=str(wanted),
        )

    def works_on(self, body, to_beat=0):
        return False

    def canonical_key(self, code):
        return code

    insight = Insight()

    def prune_reason(self, prefix):
        self.checked.append(prefix)
        return "It divides by zero." if "/ 0" in prefix else ""


def make(name, bodies, refined=(), *, width=1, present="", endless=False, seed=0, **parameters):
    writer = Writer(ToyModel(bodies, refined, width=width, endless=endless), random.Random(seed))
    chosen = Parameters(**parameters)
    kind = strategies.choose(name, chosen, writer.model, fixing=bool(present))
    return kind(CONTEXT, writer, DoublingJudge(), Pool(), chosen, present)


def finish(search):
    for _ in range(50_000):
        if search.pool.is_solved or search.is_exhausted:
            return search
        search.step()
    raise AssertionError("The search never ended.")


def drawn(node, depth=0):
    """The tree as text: each line with its visits and mean reward."""
    return [
        row
        for child in node.children
        for row in (
            f"{'  ' * depth}{child.line.strip()} | {child.visits} {child.mean_reward:.2f}",
            *drawn(child, depth + 1),
        )
    ]
