"""From the chosen keys to a `RelevantTests`, with what no body can mend set aside or named."""

from pathlib import Path

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.ids import TestId, is_within
from lsr.core.verdict import NotRun
from lsr.judge.run.outcomes import has_failed
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.select.bearing import Ties, place_of
from lsr.judge.select.blockers import blocker, explained
from lsr.judge.select.findings import CONTEXTS, RelevantTests
from lsr.judge.select.keys import key_of_the_examples
from lsr.judge.select.probe import Probe
from lsr_sandbox.messages import CaseRecord, Context

_MOST_RETRIES = 5


def relevant_tests(
    probe: Probe,
    keys: list[str],
    exclude: tuple[str, ...],
    *,
    with_examples: bool,
    given: TestFilter | None = None,
) -> RelevantTests:
    runner = probe.runner
    keys = [key for key in dict.fromkeys(keys) if not is_within(key, exclude)]
    files = _files_of(runner, keys)
    cases = _latest_results(probe, set(keys))
    left_out = [] if given else _cases_about_something_else(cases)
    cases = [case for case in cases if case["id"] not in left_out]
    set_aside: tuple[NotRun, ...] = ()
    if broken := _broken_examples(probe, cases):
        left_out.append(broken["id"])
        keys = [key for key in keys if key != broken["id"]]
        cases.remove(broken)
        with_examples = False
        set_aside = (NotRun(broken["id"], f"It cannot run as written: {explained(broken)}"),)
        if not keys:
            raise NoTestsError(
                f"No test exercises {runner.function.distinct_name}, and its example cannot run "
                f"({explained(broken)})",
                "mend the example, or add a test",
            )
    wanted = TestFilter(
        files,
        tuple(keys),
        docstring=with_examples,
        exclude=(*exclude, *left_out),
        context="" if given else "shared",
    )
    relevant = RelevantTests(
        wanted,
        cases,
        exclude,
        given,
        way=probe.way,
        stand_in=probe.stand_in,
        called_at_import=bool(probe.import_callers),
        set_aside=set_aside,
        global_names=frozenset(probe.global_names),
        quick={each["key"] for each in probe.results if each["outcome"] == "passed"},
        has_seen_all=given is not None,
    )
    if not relevant.called_at_import:
        relevant.blockers += _failures_before_the_call(runner, relevant)
    return relevant


def _files_of(runner: Runner, keys: list[str]) -> tuple[Path, ...]:
    """The function's own module is a test file only if the project collects its examples."""
    workspace = runner.workspace
    if not workspace.config([runner.path]).runs_doctests_in(runner.path):
        examples = key_of_the_examples(runner)
        keys = [key for key in keys if key != examples]
    return tuple(sorted({workspace.root / TestId(key).file for key in keys}))


def _latest_results(probe: Probe, chosen: set[str]) -> list[CaseRecord]:
    results = (each for each in probe.results if each["key"] in chosen or each["id"] in chosen)
    by_id = {each["id"]: each for each in results}
    return list(by_id.values())


def _fails_without_a_call(case: CaseRecord) -> bool:
    return case["outcome"] == "failed" and not case.get("called")


def _cases_about_something_else(cases: list[CaseRecord]) -> list[str]:
    """Their ids. They fail and never call the function, while other cases of their test do."""
    calling = {case["key"] for case in cases if case.get("called")}
    return [
        case["id"]
        for case in filter(_fails_without_a_call, cases)
        if case["key"] in calling and case["id"] != case["key"]
    ]


def _broken_examples(probe: Probe, cases: list[CaseRecord]) -> CaseRecord | None:
    """No body can mend a docstring's example that fails before it calls the function."""
    if probe.import_callers:
        return None
    key = key_of_the_examples(probe.runner)
    return next((case for case in cases if case["id"] == key and _fails_without_a_call(case)), None)


def _failures_before_the_call(runner: Runner, relevant: RelevantTests) -> list[LsrError]:
    """The first test that no body can mend. One that only lacks earlier tests gets those."""
    ties = Ties(runner.index, runner.path, runner.function)
    callers = [case for case in relevant.cases if case.get("called")]
    for case in _blocked(relevant.cases)[:_MOST_RETRIES]:
        # The tripwire may be to blame: by its text, or since it has cut an earlier test short.
        if ties.inspects(*place_of(case)) or any(_share_state(case, each) for each in callers):
            continue
        context = _context_that_unblocks(runner, relevant, case)
        if context is None:
            what = f"{case['id']} fails before it calls {runner.function.name}"
            return [blocker(what, case, runner.worker.python)]
        widest = max(context, relevant.filter.context, key=CONTEXTS.index)
        relevant.filter = relevant.widened(widest)
    return []


def _blocked(results: list[CaseRecord]) -> list[CaseRecord]:
    """A failure of each test of which no case has reached the function."""
    reached = {result["key"] for result in results if result.get("called")}
    by_key = {
        result["key"]: result
        for result in filter(has_failed, results)
        if result["key"] not in reached and not result["is_context"]
    }
    return list(by_key.values())


def _share_state(first: CaseRecord, second: CaseRecord) -> bool:
    return first["path"] == second["path"] and not set(first["shares"]).isdisjoint(second["shares"])


def _context_that_unblocks(
    runner: Runner, relevant: RelevantTests, case: CaseRecord
) -> Context | None:
    contexts: tuple[Context, ...] = ("shared", "file")
    if relevant.given or case.get("refusal"):
        contexts = ("",)
    for context in contexts:
        probe = Probe(runner)
        files = (Path(case["path"]),)
        probe.run(TestFilter(files, (case["key"],), exclude=relevant.exclude, context=context))
        if probe.results and not _blocked(probe.results):
            return context
    return None
