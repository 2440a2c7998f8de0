"""The whole suite decides a pass. `f` doubles; `x + 2` is wrong, but right for 2."""

import pytest

from lsr.judge.judge import TestJudge
from tests.judge.support import (
    RIGHT,
    STUB,
    WRONG,
    assert_fails,
    assert_passes,
    assert_tells_apart,
    failed_ids,
    reasons_not_run,
)

UNIT = "from m import f\ndef test_two(): assert f(2) == 4\n"
# No reading of this leads to the function.
HIDDEN = "g = getattr(__import__(chr(109)), chr(102))\n"
LEDGER = "class Ledger:\n    days = 0\n    def add(self, x):\n        raise NotImplementedError\n"
SHARED = "import pytest, m\n@pytest.fixture(scope='module')\ndef ledger(): return m.Ledger()\n"


@pytest.fixture
def weak(project):
    return project.write({"m.py": STUB, "test_m.py": UNIT})


CALLING_TESTS = {
    "test_call.py": HIDDEN + "def test_it(): assert g(3) == 6",
    "test_class.py": HIDDEN + "import unittest\nclass T(unittest.TestCase):\n"
    "    @classmethod\n    def setUpClass(cls): cls.y = g(3)\n"
    "    def test_a(self): pass\n    def test_b(self): self.assertEqual(self.y, 6)",
    "test_fixture.py": HIDDEN
    + "import pytest\n@pytest.fixture(scope='module')\ndef y(): return g(3)\n"
    "def test_first(y): pass\ndef test_it(y): assert y == 6",
}
# The test that fails never calls the function itself.
INDIRECT_TESTS = {
    "import": {"test_import.py": HIDDEN + "Y = g(3)\ndef test_it(): assert Y == 6"},
    "assert at import": {"test_assert.py": HIDDEN + "assert g(3) == 6\ndef test_it(): pass"},
    "state left for another file": {
        "state.py": "",
        "test_x.py": HIDDEN + "import state\ndef test_it(): state.y = g(3)",
        "test_y.py": "import state\ndef test_it(): assert state.y == 6",
    },
}


def test_callers_that_choosing_misses_still_fail_a_wrong_body(weak):
    assert failed_ids(weak.write(CALLING_TESTS).check(WRONG)) == [
        "test_call.py::test_it",
        "test_class.py::T::test_b",
        "test_fixture.py::test_it",
    ]


@pytest.mark.parametrize("through", INDIRECT_TESTS)
def test_a_test_that_only_sees_a_result_still_fails_a_wrong_body(weak, through):
    assert_fails(weak.write(INDIRECT_TESTS[through]))


def test_the_right_body_passes_all_that_choosing_misses(weak):
    for files in (CALLING_TESTS, *INDIRECT_TESTS.values()):
        weak.write(files)
    assert_passes(weak)


def test_such_a_test_joins_the_search_and_confirming_costs_no_budget(
    weak, model, clock, monkeypatch
):
    confirm = TestJudge.confirm

    def slowly(self, attempt):
        clock.time += 100
        return confirm(self, attempt)

    monkeypatch.setattr(TestJudge, "confirm", slowly)
    model(WRONG, "return 0", RIGHT)
    weak.write({"test_far.py": HIDDEN + "def test_it(): assert g(3) == 6"})
    search = weak.search(budget=10)
    events = [(each.phase, each.program.body, each.verified) for each in search]
    assert ("confirming", f"{WRONG}\n", False) in events
    assert {body for _, body, verified in events if verified} == {f"{RIGHT}\n"}
    assert search.wait().message.startswith("f passes 2 tests (")


def test_a_cancel_while_confirming_leaves_no_pass(weak, model):
    model(RIGHT)
    search = weak.search()
    for progress in search:
        if progress.phase == "confirming":
            search.cancel()
    result = search.wait()
    assert (result.status, result.progress.verified) == ("cancelled", False)
    assert "not confirmed" in result.message
    assert search.resume().wait().status == "passed"


def test_failures_that_have_nothing_to_do_with_it_are_mentioned_but_do_not_block(weak):
    weak.write(
        {
            "test_plain.py": "def test_it(): assert 1 == 2",
            "test_with_an_address.py": "def test_it(): assert object() is None",
            "test_never_alike.py": "import uuid\ndef test_it(): assert uuid.uuid4().hex == ''",
            "test_by_order.py": "seen = []\ndef test_a(): seen.append(1)\ndef test_it(): assert not seen",
        }
    )
    check = weak.client.check(weak.target(), RIGHT)
    assert check.message == "f passes 1 test. 4 other tests fail with or without this body."


def test_showing_a_failed_tests_values_is_no_call(project):
    tests = "from m import C\ndef test_a(): assert repr(C()) == 'c'\ndef test_b(): assert C() == 1"
    project.write({"m.py": "class C:\n    def __repr__(self): return 'c'", "test_m.py": tests})
    verdict = project.check(None, "m.py::__repr__")
    assert (verdict.summary(), verdict.unrelated) == ("passes 1 test", 1)


def test_a_case_that_fails_without_calling_it_does_not_block(weak):
    cases = "import pytest, m\n@pytest.mark.parametrize('x', [0, 3])\ndef test_it(x): 1 / x; m.f(x)"
    verdict = weak.write({"test_cases.py": cases}).check(RIGHT)
    assert (verdict.summary(), verdict.unrelated) == ("passes 2 tests", 1)


ORDERS = {
    "a fixture": {
        "test_m.py": SHARED + "def test_a(ledger): ledger.days = 1\n"
        "def test_b(ledger): assert ledger.add(2) == 3"
    },
    "the project's own state": {
        "test_m.py": "import m\ndef test_a(): m.Ledger.days = 1\n"
        "def test_b(): assert m.Ledger().add(2) == 3"
    },
    "another file": {
        "test_a.py": "import m\ndef test_a(): m.Ledger.days = 1",
        "test_b.py": "import m\ndef test_b(): assert m.Ledger().add(2) == 3",
    },
}


@pytest.mark.parametrize("through", ORDERS)
def test_a_search_with_tests_that_depend_on_their_order(project, model, through):
    model("return self.days + x", "return x")
    result = project.write({"m.py": LEDGER, **ORDERS[through]}).search("m.py::add").wait()
    assert (result.status, result.progress.program.body) == ("passed", "return self.days + x\n")


def test_a_check_with_tests_that_depend_on_their_order(project):
    project.write({"m.py": LEDGER, **ORDERS["another file"]})
    assert_passes(project, "return self.days + x", target="m.py::add")


def test_a_later_test_that_checks_what_the_function_left_behind(project):
    tests = "def test_a(ledger): ledger.add(2)\ndef test_b(ledger): assert ledger.days == 2"
    project.write({"m.py": LEDGER, "test_m.py": SHARED + tests})
    assert_fails(project, "return None", target="m.py::add")
    assert_tells_apart(project, "self.days += x", "self.days += 1", target="m.py::add")


def test_state_in_the_module_that_a_body_fails_to_leave(project):
    calls = "import m\ndef test_a(): m.f(2)\n"
    checks = "import m\ndef test_b(): assert m.seen == [2]"
    project.write({"m.py": f"seen = []\n{STUB}", "test_m.py": calls + checks})
    assert_tells_apart(project, "seen.append(x)", "return x")
    # From another file, only a present body that passes can show what the test is about.
    project.write(
        {"m.py": "seen = []\ndef f(x): seen.append(x)", "test_m.py": calls, "test_z.py": checks}
    )
    assert_tells_apart(project, "seen.extend([x])", "return x")


def test_a_later_test_that_no_body_is_known_to_pass_leaves_it_unconfirmed(weak):
    module = f"D = {{}}\ndef put(x): D[f(x)] = x\n{STUB}"
    put = "import m\ndef test_put(): m.put(5)\n"
    get = "import m\ndef test_get(): assert m.D[10] == 5"
    assert_fails(weak.write({"m.py": module, "test_x.py": put + get}))
    weak.write({"test_x.py": put, "test_y.py": get})
    assert [each.id for each in weak.check(WRONG).gaps] == ["test_y.py::test_get"]
    assert weak.check(RIGHT).not_run == ()


def test_a_body_that_makes_a_later_test_hang_fails_and_the_next_does_not(weak):
    later = "import m\ndef test_it():\n    with m.L: pass"
    weak.write({"m.py": f"import threading\nL = threading.Lock()\n{STUB}", "test_z.py": later})
    assert weak.check(f"L.acquire()\n{RIGHT}", test_timeout=1.5).status == "failed"
    assert weak.check(RIGHT, test_timeout=1.5).is_pass


def test_a_remembered_pass_ends_with_a_change_to_data_that_the_suite_read(weak):
    far = HIDDEN + "def test_it(): assert g(3) == int(open('build/six').read())"
    assert weak.write({"test_z.py": far, "build/six": "6"}).check(RIGHT).is_pass
    assert weak.write({"build/six": "77"}).check(RIGHT).status == "failed"


def test_a_suite_that_outlasts_its_limit_is_unconfirmed(weak):
    endless = "import threading\ndef test_endless(): threading.Event().wait()"
    answer = weak.write({"test_z.py": endless}).try_body(RIGHT, "--confirm-timeout", 2)
    assert answer["status"] == "unconfirmed" and "confirm_timeout" in answer["message"]


def counting_runs(tmp_path):
    """A file outside the workspace, and code whose `run()` gives 1, then 2, and so on."""
    count = tmp_path / "count"
    count.touch()
    code = f"def run():\n    with open({str(count)!r}, 'a') as file:\n        file.write('x')\n        return file.tell()\n"
    return str(count), code


def test_a_test_of_the_function_that_fails_only_once_is_no_pass(weak, tmp_path):
    count, code = counting_runs(tmp_path)
    weak.write({"test_z.py": f"import m\n{code}def test_it(): m.f(1); assert run() != 1"})
    verdict = weak.check(RIGHT, allow_write=(count,))
    assert verdict.status == "unconfirmed"
    assert "passed once" in reasons_not_run(verdict)["test_z.py::test_it"]


def test_a_body_that_fails_only_in_the_plain_run_is_not_excused_as_flaky(weak, tmp_path):
    count, code = counting_runs(tmp_path)
    weak.write({"m.py": code + STUB})
    verdict = weak.check("return 0 if run() == 2 else x * 2", allow_write=(count,))
    assert (verdict.status, failed_ids(verdict)) == ("failed", ["test_m.py::test_two"])


def test_an_unrelated_test_that_fails_now_and_then_does_not_block(weak, tmp_path):
    count, code = counting_runs(tmp_path)
    weak.write({"test_z.py": f"{code}def test_it(): assert run() != 1"})
    assert weak.check(RIGHT, allow_write=(count,)).is_pass


def test_a_body_that_crashes_a_test_that_was_not_chosen_has_failed(weak):
    weak.write({"test_z.py": HIDDEN + "def test_it(): g(1)\ndef test_last(): pass"})
    verdict = weak.check(f"if x == 1: os._exit(1)\n{RIGHT}")
    assert [(test.id, test.outcome) for test in verdict.failures] == [
        ("test_z.py::test_it", "crashed")
    ]


def test_a_counterexample_that_hypothesis_finds_once_is_kept(weak, monkeypatch):
    monkeypatch.delenv("CI", raising=False)  # There it keeps none, and always draws the same.
    test = """
        import m
        from hypothesis import Phase, given, settings, strategies
        @settings(max_examples=2, phases=[Phase.reuse, Phase.generate])
        @given(strategies.integers(1, 10**6))
        def test_it(x): assert m.f(x) == 2 * x, x
        """
    weak.write({"test_z.py": test})
    first, second = (weak.check("return 2 * x if x < 3 else 0").failures for _ in range(2))
    assert first and first == second


def test_test_files_that_lsr_cannot_read(weak):
    three = "from m import f\ndef test_it(): assert f(3) == 6\n"
    assert_passes(weak.write({"test_big.py": three + "#" * (3 << 20)}), count=2)
    weak.write({"test_big.py": three, "test_other.py": "def test_it(): pass".encode("utf-16")})
    assert "UTF-8" in reasons_not_run(weak.check(RIGHT))["test_other.py"]
    for text in (three.encode("utf-16"), f"name = 'café'\n{three}".encode("cp1252")):
        answer = weak.write({"test_big.py": text}).try_body(WRONG)
        assert answer["status"] == "error" and "test_big.py cannot be decoded" in answer["message"]


def test_a_test_that_runs_out_of_time_gets_a_remedy(doubling):
    answer = doubling.try_body("while True: pass", "--test-timeout", "1.5")
    assert "raise `test_timeout`" in answer["message"]
