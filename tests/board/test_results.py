"""Results of a plan: each can be reviewed and accepted by itself, and none is lost."""

import subprocess
import sys

import pytest

import lsr

STUB = "def {}(x):\n    raise NotImplementedError\n\n\n".format
SOURCE = STUB("f") + STUB("g") + STUB("h")
TESTS = """
    from m import f, g, h
    def test_f(): assert f(2) == 4
    def test_g(): assert g(3) == 7
    def test_h(): assert h(3) == -3
    """
BODIES = {"f": ["return x * 2"], "g": ["return f(x) + 1"], "h": ["return -x"]}


@pytest.fixture
def results(project, model):
    model(answers=BODIES)
    project.write({"m.py": SOURCE, "test_m.py": TESTS})
    made = project.client.results()
    plan = project.client.plan([project.target("m.py")])
    with made.following(plan):
        assert plan.wait().status == "passed"
    return made


def by_name(results):
    return {state.name: state for state in results.states()}


def ids(results, names):
    return [by_name(results)[name].id for name in names]


def retest(results):
    results.look()
    list(results.retest(results.due()))
    return {name: state.state for name, state in by_name(results).items()}


def test_each_has_passed_with_its_examples_and_needs_no_second_run(results):
    assert all(each.state == "passed" and each.review.examples for each in results.states())
    assert not results.due()


def test_one_body_is_accepted_only_with_those_that_it_needs(project, results):
    acceptance = results.accept(ids(results, "g"))
    assert (acceptance.texts(), acceptance.needs) == ({}, ids(results, "f"))
    assert acceptance.refusals == ["g passes only together with f."]
    with pytest.raises(lsr.LsrError):
        results.search(*ids(results, "g")).write()
    results.accept(ids(results, "gf")).write()
    assert (project.root / "m.py").read_text().count("NotImplementedError") == 1
    assert retest(results) == {"h": "passed"}


def test_answers_about_several_functions_go_into_one_file(project, results):
    for state in results.states():
        results.search(state.id).answer(state.review.examples[0].call, "right")
    results.accept(ids(results, "fgh")).write()
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider"]
    assert "6 passed" in subprocess.check_output(command, cwd=project.root, text=True)
    with lsr.Client() as client:
        again = client.results()
        again.restore(project.root)
        assert not results.states() and not again.states()


def test_they_come_back_in_another_client_and_are_tested_again(project, results):
    before = by_name(results)
    project.write({"m.py": "# A comment.\n" + SOURCE, "test_m.py": TESTS.replace("-3", "3")})
    with lsr.Client() as client:
        again = client.results()
        again.restore(project.root)
        assert {each.state for each in again.states()} == {"stale"}
        assert list(by_name(again)) == list(before)
        for state in again.states():
            again.configure(state.id, project.target().settings)
        assert retest(again) == {"f": "passed", "g": "passed", "h": "failed"}
        assert by_name(again)["g"].review == before["g"].review


def test_a_body_that_the_user_has_written_since_is_not_replaced_with_the_rest(project, results):
    project.write({"m.py": STUB("f") + STUB("g") + "def h(x):\n    return 0 - x\n"})
    acceptance = results.accept(ids(results, "fgh"))
    acceptance.write()
    assert "another body for h" in acceptance.refusals[0]
    assert "0 - x" in (project.root / "m.py").read_text()


def test_a_change_after_accepting_stops_the_write(project, results):
    acceptance = results.accept(ids(results, "fgh"))
    before = project.write({"test_m.py": TESTS.replace("4", "5")}).snapshot()
    with pytest.raises(lsr.LsrError, match="changed"):
        acceptance.write()
    assert project.snapshot() == before and len(results.states()) == 3


def test_a_second_plan_writes_no_finished_body_again(project, results, model):
    results.states()
    project.client.close()
    toy = model()
    plan = project.client.plan([project.target("m.py")])
    with project.client.results().following(plan):
        assert plan.wait().status == "passed"
    assert not toy.asked


@pytest.fixture
def fixed(project, model):
    """A finished fix that waits on disk."""
    model("return x * 2")
    tests = "from m import f\ndef test_it(): assert f(3) == 6\n"
    project.write({"m.py": "def f(x):\n    return x + 2\n", "test_m.py": tests})
    results = project.client.results()
    search = project.search(mode="fix")
    results.add(search)
    assert search.wait().status == "passed" and results.states()
    return results


def restored(project):
    results = project.client.results()
    results.restore(project.root)
    return results


def test_a_second_fix_starts_with_the_finished_one(project, fixed):
    results = restored(project)
    search = project.search(mode="fix")
    results.add(search)
    results.tidy()
    assert search.bodies == ["return x * 2\n"] and results.states()[0].has_body


def test_a_review_does_not_take_the_place_of_a_finished_body(project, fixed):
    with pytest.raises(lsr.LsrError, match="accept or discard"):
        fixed.add(project.client.present(project.target()))
    assert fixed.states()[0].state == "passed"


@pytest.mark.parametrize("whole_file", [False, True])
def test_a_body_can_be_reviewed_at_the_moment_that_it_is_taken(project, fixed, whole_file):
    project.client.set_buffers({project.root / "m.py": "def f(x):\n    return x * 2\n"})
    if whole_file:
        fixed.add_written([project.target("m.py")])
    else:
        fixed.add(search := project.client.present(project.target()))
        search.retest().wait()
        search.review()
    fixed.tidy()
    assert retest(fixed) == {"f": "passed"}
    assert fixed.states()[0].review.examples and not fixed.states()[0].has_body


def test_one_process_does_not_undo_what_another_has_done(project, fixed):
    other = restored(project)
    other.drop(other.states()[0].id)
    assert fixed.states() and not restored(project).states()
