"""Reviewing results with a person at the terminal, function by function."""

import contextlib
import sys
import threading
from collections.abc import Iterator, Sequence

from lsr.api import Cancel, FunctionState, LsrError, Results, Search, Verdict, warned
from lsr.cli.asking import ask, take_a_call, take_an_answer
from lsr.cli.live import showing_tests
from lsr.cli.printing import show_one
from lsr.cli.searching import finish, save_answers, show_diff
from lsr.cli.terminal import on_interrupt, say
from lsr.reports.report import CommandReport, names_of, worded

_ACCEPT = "a"
_ACCEPT_ALL = "e"
_OWN_CALL = "c"
_SAVE_ANSWERS = "s"
_ANOTHER = "n"
_KEEP_SEARCHING = "k"
_LEAVE = "l"
_DROP = "x"
_QUIT = "q"


def review_a_search(results: Results, search: Search) -> int:
    """It runs the search first. Gives the exit status."""
    result = results.add(search)
    try:
        first = finish(search).report()
    except LsrError:
        if not search.answers:  # Else one of them may be the cause, and has to be within reach.
            raise
        first = None
    return review(results, [result], first)


def review(results: Results, ids: Sequence[str], first: CommandReport | None = None) -> int:
    """Until the user has seen each, or quits. `first` tells of a search that has just ended.

    Gives the exit status.
    """
    dialog = _Dialog(results, ids, first)
    try:
        dialog.go_through_them()
        dialog.write()
        dialog.drop_the_other_bodies()
    except (EOFError, KeyboardInterrupt):
        print(file=sys.stderr)
        say("Nothing was accepted.")
    dialog.say_what_is_kept()
    return dialog.exit_status


class _Dialog:
    def __init__(self, results: Results, ids: Sequence[str], first: CommandReport | None) -> None:
        self._results = results
        self._ids = ids
        self._accepted: list[str] = []
        self._to_keep: set[str] = set()
        # Of the latest search, until anything else has happened.
        self._report = first
        tested = (state for state in self._states() if state.state != "stale")
        self._statuses = {state.id: _report_of(state).exit_status for state in tested}
        self._seen: set[str] = set()

    @property
    def exit_status(self) -> int:
        return max(self._statuses.values(), default=0)

    def _states(self) -> list[FunctionState]:
        return [state for state in self._results.states() if state.id in self._ids]

    def go_through_them(self) -> None:
        if len(self._ids) > 1:  # Together, they share their runs of the suite.
            self._retest(self._ids)
        for number, result in enumerate(self._ids):
            if len(self._ids) > 1:
                name = next(state.name for state in self._states() if state.id == result)
                say(f"\n{number + 1} of {len(self._ids)}: {name}")
            key = self._review_one(result, is_last=number + 1 == len(self._ids))
            if key == _ACCEPT:
                self._accepted.append(result)
            elif key == _ACCEPT_ALL:
                rest = (state for state in self._states() if state.id in self._ids[number:])
                self._accepted += [
                    state.id for state in rest if _has_a_pass(state) or state.answers
                ]
            if key in (_ACCEPT_ALL, _QUIT):
                return

    def _review_one(self, result: str, *, is_last: bool) -> str:
        """Gives the key with which the user leaves it."""
        while True:
            state = self._show(result)
            choices = self._choices(state, is_last=is_last)
            numbers = tuple(str(each + 1) for each in range(len(state.review.questions)))
            try:
                search = self._results.search(result)
            except LsrError:  # Its state has said why.
                return _LEAVE
            try:
                with _seeking_rivals(search):
                    key = ask(choices, also=numbers)
                if key in (_ACCEPT, _ACCEPT_ALL, _LEAVE, _QUIT):
                    return key
                if key == _DROP:
                    search.forget_answers()
                else:
                    self._carry_out(key, search, state)
            except LsrError as error:
                say(f"lsr: {worded(str(error), error.code)}")

    def _show(self, result: str) -> FunctionState:
        results = self._results
        report = self._report
        self._report = None
        if report and report.status != "passed" and result in results.due():
            say(report.message)  # A body from an earlier search has yet to be tested again.
            report = None
        if report is None:
            self._retest([result])
        state = next(state for state in self._states() if state.id == result)
        self._seen.add(result)
        with contextlib.suppress(LsrError):  # Its state says it.
            show_diff(results.diff([result]))
        report = (report or _report_of(state)).with_review(state.review)
        self._statuses[result] = show_one(report, as_json=False, beside_a_diff=True)
        return state

    def _retest(self, ids: Sequence[str]) -> None:
        self._results.look()
        begun: set[str] = set()
        with showing_tests(begun if len(ids) > 1 else ()):
            for result in self._results.retest(ids):
                begun.add(result)

    def _choices(self, state: FunctionState, *, is_last: bool) -> dict[str, str]:
        passes = state.state == "passed"
        count = len(state.review.questions)
        choices = {}
        if passes and (state.has_body or state.answers):
            choices[_ACCEPT] = "accept" if state.has_body else "accept the new tests"
            if not is_last:
                choices[_ACCEPT_ALL] = "accept this and all the rest that pass"
        if count:
            choices["1" if count == 1 else f"1-{count}"] = "answer an example"
        if state.progress.best:
            choices[_OWN_CALL] = "try a call of your own"
        if state.answers and not passes:
            choices[_SAVE_ANSWERS] = "save only your answers' tests"
        if any(each.answer and not each.is_saved for each in state.review.questions):
            choices[_DROP] = "drop your answers"
        if not passes:
            choices[_KEEP_SEARCHING] = "keep searching"
        elif state.has_body:
            choices[_ANOTHER] = "another solution"
        if len(self._ids) > 1:
            choices[_LEAVE] = "leave it as it is"
        return {**choices, _QUIT: "write the accepted ones and quit" if self._accepted else "quit"}

    def _carry_out(self, key: str, search: Search, state: FunctionState) -> None:
        if key == _SAVE_ANSWERS:
            with on_interrupt(lambda: None):  # Nothing may come between a write and its report.
                say(f"Written to {save_answers(search)}.")
            return
        needs_a_search = key in (_ANOTHER, _KEEP_SEARCHING)
        if key.isdigit():
            needs_a_search = take_an_answer(search, state.review.questions[int(key) - 1])
        elif key == _OWN_CALL and (example := take_a_call(search)):
            asked = next(
                each for each in search.last_review.questions if each.example.call == example.call
            )
            needs_a_search = take_an_answer(search, asked)
        if needs_a_search:
            self._report = finish(search.resume(another=key == _ANOTHER)).report()

    def write(self) -> None:
        if not self._accepted:
            say("Nothing was accepted.")
            return
        self._to_keep.update(self._accepted)
        with showing_tests():
            acceptance = self._results.accept(self._accepted)
            while acceptance.needs and self._takes_more(acceptance.refusals):
                self._accepted += acceptance.needs
                acceptance = self._results.accept(self._accepted)
        self._to_keep.update(acceptance.needs)
        for refusal in acceptance.refusals:
            say(f"Not written: {refusal}")
        self._statuses |= {each: int(each not in acceptance.ids) for each in self._accepted}
        with on_interrupt(lambda: None):  # Nothing may come between a write and its report.
            names = names_of(acceptance.texts())
            acceptance.write()
            say(f"Written to {names}." if names else "Nothing was written.")

    def _takes_more(self, refusals: list[str]) -> bool:
        say(" ".join(refusals))
        return ask({"y": "accept those too", "n": "leave it"}) == "y"

    def drop_the_other_bodies(self) -> None:
        """Those that the user has seen and not wanted."""
        for state in self._states():
            if state.id in self._seen - self._to_keep and not state.answers:
                self._results.drop(state.id, answers=False)

    def say_what_is_kept(self) -> None:
        states = self._states()
        kept = []
        if any(state.answers for state in states):
            kept.append("your answers")
        if self._results.keeps_bodies and any(map(_has_a_pass, states)):
            kept.append("the bodies that passed")
        if kept:
            say(f"LSR keeps {' and '.join(kept)}. Run the same command to go on.")


def _has_a_pass(state: FunctionState) -> bool:
    """If only on an earlier state of the files."""
    best = state.progress.best
    return state.has_body and (best is None or best.verdict.share == 1)


def _report_of(state: FunctionState) -> CommandReport:
    progress = state.progress
    if state.state == "error" or progress.best is None:
        message = worded(state.message or f"{state.name} has no body yet.", state.code)
        return CommandReport("failed", Verdict(), message, {})
    verdict = progress.best.verdict
    if progress.is_stale:
        return CommandReport(
            "failed", Verdict(), f"The files kept changing while {state.name} was tested.", {}
        )
    message = (
        f"{state.name} {verdict.summary()}.{verdict.qualifications()}{warned(progress.warnings)}"
    )
    return CommandReport(
        verdict.status, verdict, f"{message} {state.message}".strip(), {}, progress.warnings
    )


@contextlib.contextmanager
def _seeking_rivals(search: Search) -> Iterator[None]:
    """While the user reads. What they find is added at the next showing."""
    cancel = Cancel()

    def seek() -> None:
        with contextlib.suppress(LsrError):  # The next run would say it.
            search.seek_rivals(cancel)

    thread = threading.Thread(target=seek)
    thread.start()
    try:
        yield
    finally:
        cancel.set()
        thread.join()
