"""Which failures only wait for another stub, and which expected failures count."""

import re
from collections import defaultdict
from pathlib import Path

from lsr.core.verdict import names_of
from lsr.source.function import Function
from lsr.workspace.stubs import Stub
from lsr_sandbox.messages import MOST_STUBS, Result

_SAYS_UNWRITTEN = re.compile(
    r"(?i)not\W*(yet\W*)?(implemented|written|done)|un(implemented|written)|\b(todo|stub|wip|tdd)\b"
    r"|to be (implemented|written)|not yet"
)


class Waiting:
    def __init__(self, stubs: list[Stub], function: Function | None) -> None:
        """The function under test, if there is one, is not among the stubs."""
        self.stubs, self._has_function = stubs[:MOST_STUBS], function is not None
        self._is_unwritten = function is None or function.is_stub
        self._doubtful = {stub.label for stub in stubs if stub.is_doubtful}
        # Those that a passing test reaches: they do what they should.
        self.deliberate: set[int] = set()

    def marks(
        self, path: Path, function: Function, before: int, after: int
    ) -> dict[str, list[tuple[int, int]]]:
        """The file's lines have moved by so many, before and after the function."""
        found = defaultdict(list)
        for number, stub in enumerate(self.stubs):
            line = stub.function.node.lineno
            if stub.path == path:
                line += after if line > function.node.lineno else before
            found[str(stub.path)].append((line, number))
        return found

    def settle(self, results: list[Result], is_whole_suite: bool) -> None:
        """A test that waits gives no verdict, unless it is the body that calls the stub."""
        for result in results:
            if result["outcome"] == "passed" and (is_whole_suite or not result.get("called")):
                self.deliberate.update(result.get("stubs", ()))
        for result in results:
            helpers = self._unwritten(result, result.get("helpers", []))
            others = self._unwritten(result, result.get("stubs", []))
            if result["outcome"] == "failed" and helpers:
                result["waits_for"] = helpers
                result["message"] = f"The body calls {names_of(helpers)}, not written yet."
            elif result["outcome"] == "failed" and others and self._may_fail_anyway(result, others):
                result["waits_for"] = others
                result["message"] += f" (It may be waiting for {names_of(others)}.)"
            elif result["outcome"] == "failed" and others:
                result["waits_for"], result["outcome"] = others, "skipped"
                result["message"] = f"It waits for {names_of(others)}."
            if "xfail" in result and not self._counts(result):
                result["outcome"], result["message"] = "skipped", "Marked as expected to fail."
                result.pop("waits_for", None)

    def _may_fail_anyway(self, result: Result, labels: list[str]) -> bool:
        return bool(result.get("called")) and self._doubtful.issuperset(labels)

    def _unwritten(self, result: Result, numbers: list[int]) -> list[str]:
        def is_unwritten(number: int) -> bool:
            if number == result.get("stopped_by"):
                return True
            # In code that is written, one that does nothing is more likely a hook than a stub.
            is_hook = self.stubs[number].may_be_meant_to_do_nothing and not self._is_unwritten
            return not (is_hook or number in self.deliberate)

        return [self.stubs[number].label for number in numbers if is_unwritten(number)]

    def _counts(self, result: Result) -> bool:
        is_reached = bool(result.get("called") or result.get("waits_for"))
        if _SAYS_UNWRITTEN.search(result["xfail"]):
            return is_reached or not self._has_function
        return is_reached and self._is_unwritten and not result["xfail"]
