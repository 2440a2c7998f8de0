"""Whatever happens between and during runs, a verified body passes, and no body is lost.

The model is the toy. The tests are real files, which the real sandbox runs.
"""

import contextlib
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import lsr
from lsr.core.errors import ModelCrashError
from tests import toy
from tests.clock import SetClock

pytestmark = pytest.mark.slow

BODIES = {
    "a": ["return x * 2", "y = x.real + 2\nreturn y", "return x * K", "return x + x"],
    "b": ["return 0", "return x * 3", "if x == 2:\n    return 4\nreturn x * 2"],
}
CASES = [[(2, 4)], [(2, 4), (5, 10)], [(2, 4), (5, 7)], [(2, 6), (5, 15)], [(2, 44)]]
events = st.integers(1, 6)


def source_of_tests(cases):
    tests = [f"    def test_{x}(self): self.assertEqual(f({x}), {y})\n" for x, y in cases]
    return "import unittest\nfrom m import f\nclass T(unittest.TestCase):\n" + "".join(tests)


class Searching(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.patch = pytest.MonkeyPatch()
        self.root = Path(self.folder.name).resolve() / "project"
        self.root.mkdir()
        self.models = {name: toy.ToyModel(bodies) for name, bodies in BODIES.items()}
        for name in self.models:
            (self.root.parent / name).touch()
        toy.use(lambda chosen: self.models[Path(chosen.model).name], self.patch.setattr)
        self.client = lsr.Client()
        self.clock = SetClock()
        self.client._resources.clock = self.clock
        self.disk = {}
        self.buffers = {}
        self.chosen = {"model": "a", "strategy": "lsr", "exclude": ()}
        self.written = set()

    def teardown(self):
        self.client.close()
        self.patch.undo()
        self.folder.cleanup()

    @initialize(
        cases=st.sampled_from(CASES[:3]),
        count=st.sampled_from([10_000, 4]),
        mode=st.sampled_from(["generate", "fix"]),
    )
    def open_the_project(self, cases, count, mode):
        self.present = "return x - 2" if mode == "fix" else "..."
        self.edit_the_source(2, "disk")
        self.edit_the_tests(cases, "disk")
        self.search = self.client.generate(self.target(), mode=mode)
        self.go_on(count)

    def target(self):
        model = str(self.root.parent / self.chosen["model"])
        strategy = self.chosen["strategy"]
        chosen = lsr.Settings(model=model, strategy=strategy, python=sys.executable)
        return lsr.Target(self.root / "m.py", "f", self.root, chosen, (), self.chosen["exclude"])

    def put(self, name, text, meaning, where):
        if where == "disk":
            (self.root / name).write_text(text)
        (self.disk if where == "disk" else self.buffers)[name] = text, meaning
        self.client.set_buffers({self.root / each: t for each, (t, _) in self.buffers.items()})

    @rule(factor=st.sampled_from([2, 3]), where=st.sampled_from(["disk", "buffer"]))
    def edit_the_source(self, factor, where):
        self.put(
            "m.py", "#\n" * factor + f"K = {factor}\ndef f(x): {self.present}\n", factor, where
        )

    @rule(cases=st.sampled_from(CASES), where=st.sampled_from(["disk", "buffer"]))
    def edit_the_tests(self, cases, where):
        self.put("test_m.py", source_of_tests(cases), cases, where)

    @rule(how=st.sampled_from(["disk", "buffer", "settings"]))
    def get_a_pass_and_undo_it(self, how):
        """Chance alone seldom lines these up."""
        self.close_the_buffers()
        self.edit_the_tests([(2, 4), (5, 55)], "disk")
        self.change_the_settings({"exclude": ("test_m.py::T::test_5",)})
        self.generate_to_the_end(another=False)
        if how == "settings":
            self.change_the_settings({"exclude": ()})
        else:
            self.edit_the_tests([(2, 44)], how)

    @rule()
    def close_the_buffers(self):
        self.buffers = {}
        self.client.set_buffers({})

    @rule(
        change=st.sampled_from(
            [{"model": name} for name in BODIES]
            + [{"strategy": name} for name in ("lsr", "greedy", "beam")]
            + [{"exclude": names} for names in ((), ("test_m.py::T::test_5",))]
        )
    )
    def change_the_settings(self, change):
        self.chosen |= change
        self.search.target = self.target()

    @rule()
    def kill_the_model(self):
        self.models[self.chosen["model"]].crashes = 1

    @rule(count=events)
    def go_on(self, count):
        """The user pauses at first, so that the run takes up an edit."""
        for number, progress in zip(range(count), self.search, strict=False):
            self.check(progress)
            if number < 2:
                self.clock.sleep(1.1)

    @rule(another=st.booleans(), count=events)
    def resume_for_a_while(self, another, count):
        self.search.resume(another=another)
        self.go_on(count)

    @rule()
    def cancel(self):
        self.search.cancel()
        self.check(self.search.wait().progress)

    @rule(another=st.booleans())
    def generate_to_the_end(self, another):
        self.search.resume(another=another)
        self.finish()

    @rule()
    def retest_to_the_end(self):
        self.search.retest()
        self.finish()

    @rule(pick=st.integers(0, 20))
    def take_a_line(self, pick):
        nodes = [node for node in self.search.tree() if node.attempt]
        if nodes:
            node = nodes[pick % len(nodes)]
            self.search.take(node.id)
            assert self.search.progress().program.body in self.search.bodies
            self.review()

    @rule()
    def review(self):
        is_verified = self.search.progress().verified
        assert bool(self.search.review().examples) == is_verified

    @rule()
    def seek_rivals(self):
        before = self.search.progress()
        with contextlib.suppress(ModelCrashError):
            self.search.seek_rivals()
        after = self.search.progress()
        assert (after.best, after.verified) == (before.best, before.verified)

    def finish(self):
        self.go_on(10_000)
        result = self.search.wait()
        assert (result.status == "passed") == any(map(self.passes, self.search.bodies))

    def passes(self, body):
        """By plain Python, which knows nothing of LSR."""
        now = {name: meaning for name, (_, meaning) in (self.disk | self.buffers).items()}
        names = {"K": now["m.py"]}
        exec("def f(x):\n" + textwrap.indent(body, " "), names)
        cases = [(x, y) for x, y in now["test_m.py"] if x != 5 or not self.chosen["exclude"]]
        return all(names["f"](x) == y for x, y in cases)

    def check(self, progress):
        assert not progress.verified or self.passes(progress.program.body)

    @invariant()
    def only_a_passing_body_is_verified(self):
        self.check(self.search.progress())
        for node in self.search.tree():
            if node.attempt and node.attempt.verdict.is_pass and not node.is_stale:
                assert self.passes(node.attempt.program.body)

    @invariant()
    def no_body_is_lost(self):
        assert self.written <= set(self.search.bodies)
        self.written = set(self.search.bodies)


TestSearching = Searching.TestCase
TestSearching.settings = settings(
    settings.get_profile("seeded"), max_examples=10, stateful_step_count=15, phases=[Phase.generate]
)
