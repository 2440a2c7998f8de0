"""The search's judge: quick verdicts on candidates, and a careful one on a winner."""

import ast
import dataclasses
from collections.abc import Sequence

from lsr.core.verdict import Attempt, Program, Verdict
from lsr.source.edit import compile_error
from lsr.source.function import Function, is_placeholder
from lsr.source.imports import missing_imports, visible_names
from lsr.source.lookup_table import is_lookup_table
from lsr.source.prefix import canonical, close_prefix, may_yet_yield
from lsr.source.text import parse
from lsr.testing.runner import Rules
from lsr.testing.suite import Suite
from lsr_sandbox.channel import Message

# A prefix check must cost less than the tokens that it can save.
_DEAREST_PREFIX_CHECK = 0.05


class TestJudge:
    __test__ = False

    def __init__(self, suite: Suite, test_sources: Sequence[str], independent: bool) -> None:
        """`independent` says that no test can leave state behind for the next one."""
        self._suite, self._function = suite, suite.function
        self._test_sources, self._independent = test_sources, independent
        self._full_deadline = suite.runner.worker.settings.test_timeout
        self._slowest = {case["key"]: case["seconds"] for case in suite.selection.cases}
        self._have_passed: set[str] = set()
        self._runs = 0

    def judge(self, body: str) -> Attempt:
        program = Program(body, missing_imports(self._function, body))
        if error := compile_error(self._function, body):
            return Attempt(program, self._suite.all_failed(error))
        if _says_nothing(body):
            return Attempt(program, self._suite.all_failed("The body is only a placeholder."))
        report = self._run(program, self._rules())
        verdict = self._suite.verdict(report)
        if verdict.reward and is_lookup_table(self._function, body, self._test_sources):
            verdict = dataclasses.replace(verdict, objection="it only repeats the tests' answers")
        if verdict.is_pass and report.get("swapped"):
            verdict = self._suite.check(program)
            if not verdict.is_pass:
                self._suite.distrust_swapping()
        return Attempt(program, verdict)

    def meaning(self, code: str) -> str:
        return canonical(code, visible_names(self._function))

    def dooms(self, prefix: str) -> str:
        closed = close_prefix(prefix)
        if closed is None:
            return ""
        if error := compile_error(self._function, closed):
            return "" if "async generator" in error or "nonlocal" in error else error
        if may_yet_yield(self._function, prefix) or not self._worth_checking():
            return ""
        rules = dataclasses.replace(
            self._rules(), until="failure" if self._independent else "unwritten"
        )
        report = self._run(Program(closed, missing_imports(self._function, closed)), rules)
        for result in report["results"]:
            if result["outcome"] not in ("passed", "skipped") and not result.get("unwritten"):
                # After a hang or a crash, nobody can say whether a marker was reached.
                sure = result["outcome"] == "failed" or "except" not in prefix
                return str(result["message"]) if sure else ""
        return ""

    def _worth_checking(self) -> bool:
        times = list(self._slowest.values())
        cost = sum(times) if self._independent else sum(times[:1])
        return self._suite.is_fast and cost < _DEAREST_PREFIX_CHECK

    def _run(self, program: Program, rules: Rules) -> Message:
        report = self._suite.run(program, rules)
        self._runs += 1
        for result in report["results"]:
            if result["outcome"] == "passed":
                self._have_passed.add(result["key"])
                self._slowest[result["key"]] = max(
                    result["seconds"], self._slowest.get(result["key"], 0)
                )
        return report

    def _rules(self) -> Rules:
        """Endless loops are common, so deadlines shrink to a multiple of each test's usual time."""
        deadlines = {
            key: min(self._full_deadline, 10 * seconds + (0.3 if key in self._have_passed else 1))
            for key, seconds in self._slowest.items()
        }
        is_first = self._runs == 0  # The likeliest body may be right and simply slow.
        return Rules(self._full_deadline, {} if is_first else deadlines, self._suite.import_timeout)


class DraftJudge:
    """For a function without tests: it adds the imports and vouches for nothing."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def judge(self, body: str) -> Attempt:
        verdict = Verdict(objection=compile_error(self._function, body))
        return Attempt(Program(body, missing_imports(self._function, body)), verdict)

    def meaning(self, code: str) -> str:
        return code

    def dooms(self, prefix: str) -> str:
        return ""


def _says_nothing(body: str) -> bool:
    statements = parse(body).body
    raises = any(isinstance(each, ast.Raise) for each in statements) and "NotImpl" not in body
    return is_placeholder(statements) and not raises
