"""A run's first phase: find the tests, make the prompt, load the model, and choose the tree."""

import contextlib
import math
from collections.abc import Generator, Iterator

from lsr.core import log
from lsr.core.errors import LsrError, ModelCrashError, Stopped
from lsr.core.protocols import Judge, Prompt
from lsr.core.verdict import Verdict
from lsr.judge.judge import DraftJudge
from lsr.model.holder import identity_of
from lsr.model.local.warming import Warming
from lsr.prompt import gathering
from lsr.prompt.wording import PromptContext
from lsr.review.answers.home import home_for
from lsr.search.steps import drive
from lsr.search.strategy import Strategy
from lsr.session.changes import HEARTBEAT_SECONDS
from lsr.session.control import Control
from lsr.session.judges import judge_for, refuse_if_untestable
from lsr.session.prompting import context_for, prompt_size_of
from lsr.source.lines import reindent
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index

_PREVIEW_SECONDS = 1.5


class Preparing:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._session = control.session
        self._most_tokens = control.session.trees.tokens + (control.settings.tokens or math.inf)
        self._is_first = True
        # To show until the search has written something.
        self.first_line = ""

    def prepare(self) -> Generator[None, None, Strategy | None]:
        """On the files as they are now. None if there is nothing to do on those."""
        control = self._control
        session = self._session
        is_first = self._is_first
        self._is_first = False
        control.take_up_the_present()
        try:
            session.follow_the_function()
            if control.options.writes:
                identity_of(control.settings)  # A missing model is said before the wait.
            yield from control.show()
            if is_first and self._write_a_first_line():
                yield from control.show()
            warming = self._start_the_model()
            context, judge = self._context_and_judge(warming)
        except LsrError as error:
            if is_first or not control.options.writes or error.code == "function-gone":
                raise
            yield from self._await_mending(error)
            return None
        if not control.options.writes:
            return session.trees.for_testing(context, judge) if session.pool.candidates else None
        control.phase = "loading model"
        yield from control.show()
        return self._strategy_for_writing(context, judge, warming)

    @property
    def _may_start_early(self) -> bool:
        options = self._control.options
        return options.writes and options.starts_early and not self._session.trees.strategy

    def _write_a_first_line(self) -> bool:
        """With the model ready, that takes less time than finding the tests."""
        session = self._session
        settings = self._control.settings
        resources = session.resources
        is_ready = self._may_start_early and resources.models.is_warm(settings)
        if session.mode != "generate" or not is_ready:
            return False
        path = session.target.path
        index = resources.index(session.target.root, path)
        context = gathering.context_by_reading(
            index, path, session.function, prompt_size_of(session), settings
        )
        if not (context.tests or ">>>" in context.docstring):
            return False
        model = resources.models.get(settings)
        writer = session.trees.writer_for(identity_of(settings), model, context)
        writer.cancel = None
        soon = self._control.cancel.or_after(_PREVIEW_SECONDS, resources.clock)
        with contextlib.suppress(ModelCrashError, Stopped):
            self.first_line = reindent(drive(writer.first_line(context), soon))
        return bool(self.first_line)

    def _start_the_model(self) -> Warming | None:
        if not self._may_start_early:
            return None
        return self._session.resources.models.warm_up(self._control.settings)

    def _context_and_judge(self, warming: Warming | None) -> tuple[PromptContext, Judge]:
        session = self._session
        if session.mode == "draft":
            return self._context_for_a_draft(), DraftJudge(session.function)
        if not self._best_verdict_still_holds():
            session.start_afresh()
        try:
            suite = session.suite(self._control.interruption)
            refuse_if_untestable(suite)
            answers = session.answers
            if answers.expectations and not answers.laid_over(session.tracker.buffers()):
                answers.move_to(home_for(suite))  # The run will notice, and test again.
            project = gathering.importable_for(suite)
            if warming:  # The true prompt will differ only in its cases, which come last.
                size = prompt_size_of(session)
                warming.read(Prompt(gathering.context_with_tests(suite, project, size, {})))
            context = context_for(session, suite, project)
            judge = judge_for(session, suite, project, self._control.options.shared_runs)
            self._note_whether_it_replaces_a_pass()
            return context, judge
        finally:
            if warming:
                warming.stop_reading()

    def _context_for_a_draft(self) -> PromptContext:
        target = self._session.target
        index = Index(Workspace(target.root, self._session.basis.version.unsaved))
        most_tokens = prompt_size_of(self._session)
        return gathering.context_without_tests(
            index, target.path, self._session.function, most_tokens, target.settings
        )

    def _best_verdict_still_holds(self) -> bool:
        """By a new import, since no basis covers everything that tests use."""
        best = self._session.pool.best
        if not (best and best.attempt and best.is_current):
            return True
        known = best.attempt.verdict
        if known.gaps and known.share == 1:
            return False  # The remedy for a gap, such as a package, may lie outside the workspace.
        if known.is_partial or any(test.outcome == "timeout" for test in known.tests):
            return True  # It would only hang again, or has no whole verdict to compare with.
        now = self._session.suite(self._control.interruption).check(best.attempt.program)
        return _agrees(now, known)

    def _note_whether_it_replaces_a_pass(self) -> None:
        """Before any token is spent on it."""
        session = self._session
        was_known = session.replaces_a_pass
        session.replaces_a_pass = (
            session.mode == "generate"
            and not session.function.is_stub
            and session.suite(self._control.interruption).check(None).is_pass
        )
        if session.replaces_a_pass and not (was_known or session.pool.candidates):
            session.resources.notify(f"{session.function.distinct_name} already passes its tests.")

    def _strategy_for_writing(
        self, context: PromptContext, judge: Judge, warming: Warming | None
    ) -> Strategy:
        session = self._session
        settings = self._control.settings
        model = session.resources.models.get(settings, self._control.cancel)
        writer = session.trees.writer_for(identity_of(settings), model, context)
        if warming:
            writer.tokens += warming.tokens
        writer.token_budget = writer.tokens + self._most_tokens - session.trees.tokens
        name = "greedy" if session.mode == "draft" else settings.strategy
        to_fix = session.function.body if session.is_fixing else ""
        return session.trees.for_writing(name, writer, context, judge, to_fix=to_fix)

    def _await_mending(self, error: LsrError) -> Iterator[None]:
        """An edit in progress has broken the tests. No token is spent until the next one."""
        control = self._control
        log.failure(error)
        control.edits.note_an_edit()
        with control.budget.running():
            while True:
                control.edits.look(at_any_file=True)
                if control.edits.has_overtaken:
                    return
                if not control.budget.left:
                    raise error
                yield from control.show()
                self._session.resources.clock.sleep(HEARTBEAT_SECONDS)


def _agrees(now: Verdict, known: Verdict) -> bool:
    def failed(verdict: Verdict) -> set[str]:
        return {test.id for test in verdict.failures} - {each.id for each in known.not_run}

    return failed(now) == failed(known) and bool(now.passed) == bool(known.passed)
