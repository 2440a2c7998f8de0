"""Which failures only wait for another stub, and which expected failures count."""

import re
from pathlib import Path

from lsr.core.verdict import names_of
from lsr.source.function import Function
from lsr.workspace.stubs import Stub, StubKind
from lsr_sandbox.messages import MOST_STUBS, CaseRecord

_SAYS_UNWRITTEN = re.compile(
    r"(?i)not\W*(yet\W*)?(implemented|written|done)|un(implemented|written)|\b(todo|stub|wip|tdd)\b"
    r"|to be (implemented|written)"
)


class Waiting:
    def __init__(self, stubs: list[Stub], function: Function | None) -> None:
        """The function under test, if there is one, is not among the stubs."""
        self.stubs = stubs[:MOST_STUBS]
        self._function = function
        # The numbers of those that a passing test reaches.
        self.accepted: set[int] = set()
        self._has_unmarked_test = False

    def settle(self, results: list[CaseRecord]) -> None:
        """Changes the outcomes and messages of those that wait, or whose mark holds."""
        for result in results:
            if result["outcome"] == "passed":
                self.accepted.update(result.get("stubs", ()))
            if result.get("called") and "xfail" not in result:
                self._has_unmarked_test = True
        for result in results:
            if result["outcome"] == "failed":
                self._note_stubs(result)
            if "xfail" in result and not self._mark_counts(result):
                _obey_the_mark(result)

    def _note_stubs(self, result: CaseRecord) -> None:
        """A test is set aside only if no body could pass it: else it fails, with a doubt."""
        helpers = self._reached(result, result.get("helpers", []))
        others = self._of_the_test(result)
        sure = [number for number in others if self._surely_stops(result, number)]
        labels: list[str] = [self.stubs[number].label for number in helpers or others]
        if not labels:
            return
        result["waits_for"] = labels
        names = names_of(labels)
        if helpers:
            result["message"] = f"The body calls {names}, not written yet."
        elif sure or not result.get("called"):
            result["outcome"] = "skipped"
            result["message"] = f"It waits for {names}."
            result["may_not_wait"] = not sure
        else:
            result["message"] += f" (It may be waiting for {names}.)"
            result["may_not_wait"] = True

    def _of_the_test(self, result: CaseRecord) -> list[int]:
        """A plain run marks no stub, but the traceback shows one that has raised."""
        if result.get("error") == "NotImplementedError" and "stubs" not in result:
            path, _, name = result.get("origin", ("", 0, ""))
            for number, stub in enumerate(self.stubs):
                if stub.function.name == name and stub.path == Path(path).resolve():
                    result["stopped_by"] = number
                    return [] if "raised_on" in result else [number]
        return self._reached(result, result.get("stubs", []))

    def _reached(self, result: CaseRecord, numbers: list[int]) -> list[int]:
        """Without those that a passing test shows to be harmless to this function's tests."""
        if self._function is None:
            return numbers
        harmless = self.accepted - {result.get("stopped_by")}
        return [number for number in numbers if number not in harmless]

    def _surely_stops(self, result: CaseRecord, number: int) -> bool:
        """Not if the body may have steered to the stub, or the failure shows no trace of it."""
        is_unseen = "stubs" not in result and result.get("called")
        if is_unseen or number in result.get("steered_to", ()):
            return False
        if number == result.get("stopped_by"):
            return True
        gives_no_value = self.stubs[number].kind == StubKind.GIVES_NO_VALUE
        is_missed = gives_no_value and number not in self.accepted
        shows_none = "None" in result.get("message", "") + result.get("actual", "")
        return is_missed and (shows_none or not result.get("called"))

    def _mark_counts(self, result: CaseRecord) -> bool:
        """Whether the test is marked only because something is not written yet."""
        is_reached = bool(result.get("called") or result.get("waits_for"))
        if _SAYS_UNWRITTEN.search(result["xfail"]):
            return is_reached or self._function is None
        if result["xfail"] or not is_reached:
            return False
        return self._function is None or (self._function.is_stub and not self._has_unmarked_test)


def _obey_the_mark(result: CaseRecord) -> None:
    result.pop("waits_for", None)
    result.pop("may_not_wait", None)
    if result.get("is_red"):
        result["outcome"] = "failed"
        result["message"] = "It passes, but is marked as sure to fail."
    else:
        result["outcome"] = "skipped"
        result["message"] = "Marked as expected to fail."
