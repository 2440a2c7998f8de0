"""The whole suite decides a pass. `f` doubles; `x + 2` is wrong, but right for 2."""

import functools
from unittest import mock

import pytest

from lsr.judge.judge import TestJudge
from lsr.judge.run import cache

STUB = "def f(x):\n    raise NotImplementedError\n"
RIGHT = "return x * 2"
WRONG = "return x + 2"
UNIT = "from m import f\ndef test_two(): assert f(2) == 4\n"
# No reading of this leads to the function.
HIDDEN = "g = getattr(__import__(chr(109)), chr(102))\n"
LEDGER = "class Ledger:\n    days = 0\n    def add(self, x):\n        raise NotImplementedError\n"
SHARED = "import pytest, m\n@pytest.fixture(scope='module')\ndef ledger(): return m.Ledger()\n"


@pytest.fixture
def weak(project):
    return project.write({"m.py": STUB, "test_m.py": UNIT})


def not_run(verdict):
    return {each.id: each.reason for each in verdict.not_run}


@pytest.mark.parametrize(
    "files",
    [
        {"test_far.py": HIDDEN + "def test_it(): assert g(3) == 6"},
        {
            "test_far.py": HIDDEN
            + "import pytest\n@pytest.fixture(scope='module')\ndef y(): return g(3)\n"
            "def test_first(y): pass\ndef test_it(y): assert y == 6"
        },
        {
            "test_far.py": HIDDEN + "import unittest\nclass T(unittest.TestCase):\n"
            "    @classmethod\n    def setUpClass(cls): cls.y = g(3)\n"
            "    def test_a(self): pass\n    def test_b(self): self.assertEqual(self.y, 6)"
        },
        {"test_far.py": HIDDEN + "Y = g(3)\ndef test_it(): assert Y == 6"},
        {"test_far.py": HIDDEN + "assert g(3) == 6\ndef test_it(): pass"},
        {
            "state.py": "",
            "test_x.py": HIDDEN + "import state\ndef test_it(): state.y = g(3)",
            "test_y.py": "import state\ndef test_it(): assert state.y == 6",
        },
    ],
    ids=["call", "fixture", "class", "import", "assert at import", "state left for another file"],
)
def test_a_test_that_choosing_misses_still_fails_a_wrong_body(weak, files):
    assert weak.write(files).tells_apart()


def test_such_a_test_joins_the_search_which_goes_on(weak, model):
    model(WRONG, "return 0", RIGHT)
    weak.write({"test_far.py": HIDDEN + "def test_it(): assert g(3) == 6"})
    search = weak.search()
    events = [(each.phase, each.program.body, each.verified) for each in search]
    assert ("confirming", f"{WRONG}\n", False) in events
    assert {body for _, body, verified in events if verified} == {f"{RIGHT}\n"}
    assert search.wait().message.startswith("f passes 2 tests (")


def test_confirming_costs_no_budget_and_a_cancel_leaves_no_pass(weak, model):
    model(RIGHT)
    weak.write({"test_slow.py": "import time\ndef test_it(): time.sleep(3)"})
    search = weak.search(budget=2.5)
    for progress in search:
        if progress.phase == "confirming":
            search.cancel()
    result = search.wait()
    assert (result.status, result.progress.verified) == ("cancelled", False)
    assert "not confirmed" in result.message
    assert search.resume().wait().status == "passed"


@pytest.mark.parametrize(
    "test",
    [
        "def test_it(): assert 1 == 2",
        "def test_it(): assert object() is None",
        "import uuid\ndef test_it(): assert uuid.uuid4().hex == ''",
        "seen = []\ndef test_a(): seen.append(1)\ndef test_it(): assert not seen",
    ],
    ids=["plain", "with an address", "never alike", "by order"],
)
def test_a_failure_that_has_nothing_to_do_with_it_is_mentioned_but_does_not_block(weak, test):
    check = weak.write({"test_z.py": test}).client.check(weak.target(), RIGHT)
    assert check.message == "f passes 1 test. 1 other test fails with or without this body."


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
def test_tests_that_depend_on_their_order(project, model, through):
    project.write({"m.py": LEDGER, **ORDERS[through]})
    assert project.tells_apart("return self.days + x", "return x", target="m.py::add")
    model("return self.days + x")
    assert project.search("m.py::add").wait().status == "passed"


@pytest.mark.parametrize("wrong", ["self.days += 1", "return None"])
def test_a_later_test_that_checks_what_the_function_left_behind(project, wrong):
    tests = "def test_a(ledger): ledger.add(2)\ndef test_b(ledger): assert ledger.days == 2"
    project.write({"m.py": LEDGER, "test_m.py": SHARED + tests})
    assert project.tells_apart("self.days += x", wrong, target="m.py::add")


def test_state_in_the_module_that_a_body_fails_to_leave(project):
    calls = "import m\ndef test_a(): m.f(2)\n"
    checks = "import m\ndef test_b(): assert m.seen == [2]"
    project.write({"m.py": f"seen = []\n{STUB}", "test_m.py": calls + checks})
    assert project.tells_apart("seen.append(x)", "return x")
    # From another file, only a present body that passes can show what the test is about.
    project.write(
        {"m.py": "seen = []\ndef f(x): seen.append(x)", "test_m.py": calls, "test_z.py": checks}
    )
    assert project.tells_apart("seen.extend([x])", "return x")


def test_a_later_test_that_no_body_is_known_to_pass_leaves_it_unconfirmed(weak):
    module = f"D = {{}}\ndef put(x): D[f(x)] = x\n{STUB}"
    put = "import m\ndef test_put(): m.put(5)\n"
    get = "import m\ndef test_get(): assert m.D[10] == 5"
    assert weak.write({"m.py": module, "test_x.py": put + get}).tells_apart()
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
    weak.write({"test_z.py": "import time\ndef test_slow(): time.sleep(99)\ndef test_last(): pass"})
    answer = weak.try_body(RIGHT, "--confirm-timeout", 4)
    assert answer["status"] == "unconfirmed" and "confirm_timeout" in answer["message"]


@pytest.mark.parametrize(("failing_run", "status"), [(1, "unconfirmed"), (2, "failed")])
def test_a_test_of_the_function_that_fails_only_once_is_no_pass(
    weak, tmp_path, failing_run, status
):
    (count := tmp_path / "count").touch()
    test = f"""import m
def test_it():
    m.f(1)
    with open({str(count)!r}, "a") as file:
        assert file.write("x") and file.tell() != {failing_run}
"""
    assert weak.write({"test_z.py": test}).check(RIGHT, allow_write=(str(count),)).status == status


def test_an_unrelated_test_that_fails_now_and_then_does_not_block(weak, tmp_path):
    (count := tmp_path / "count").touch()
    test = f"""def test_it():
    with open({str(count)!r}, "a") as file:
        assert file.write("x") and file.tell() != 1
"""
    assert weak.write({"test_z.py": test}).check(RIGHT, allow_write=(str(count),)).is_pass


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
    assert weak.write({"test_big.py": three + "#" * (3 << 20)}).tells_apart()
    weak.write({"test_big.py": three, "test_other.py": "def test_it(): pass".encode("utf-16")})
    assert "UTF-8" in not_run(weak.check(RIGHT))["test_other.py"]
    for text in (three.encode("utf-16"), f"name = 'café'\n{three}".encode("cp1252")):
        answer = weak.write({"test_big.py": text}).try_body(WRONG)
        assert answer["status"] == "error" and "test_big.py cannot be decoded" in answer["message"]


def test_what_was_found_outlasts_a_log_an_edit_of_the_body_and_choosing(
    doubling, model, monkeypatch
):
    model(RIGHT)
    monkeypatch.setattr(cache, "discover", discover := mock.Mock(wraps=cache.discover))
    assert len(doubling.client.tests(doubling.target())) == 2
    doubling.write({"debug.log": "x"})
    doubling.edit(
        {"m.py": (doubling.root / "m.py").read_text().replace("raise N", "return 4  # N")}
    )
    assert doubling.check().summary() == "passes 1 of 2 tests"
    result = doubling.search(exclude=["test_m.py::test_two"]).wait()
    assert result.message.startswith("f passes 1 test") and discover.call_count == 1


def test_a_candidate_stops_once_it_cannot_become_the_best(project):
    tests = "".join(f"def test_{n}(): time.sleep(0.01); assert f({n}) < 3\n" for n in range(10))
    project.write({"m.py": STUB, "test_m.py": "import time\nfrom m import f\n" + tests})
    judge = functools.partial(TestJudge(project.suite(), independent=True).judge, patient=True)
    assert judge("return x - 5").verdict.reward == 0.8
    worse, level = (judge(b, to_beat=0.8).verdict for b in ("return 9 - x", "return 4 - x"))
    assert (worse.summary(), level.summary()) == (
        "passes at least 0 of 10 tests",
        "passes 8 of 10 tests",
    )


def test_a_test_that_runs_out_of_time_gets_a_remedy(doubling):
    answer = doubling.try_body("while True: pass", "--test-timeout", "1.5")
    assert "raise `test_timeout`" in answer["message"]
