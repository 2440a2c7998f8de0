"""How a plan ended, as statuses and in words."""

import dataclasses
import re

from lsr.core.review import Review, warned
from lsr.core.verdict import Verdict, VerdictStatus, names_of
from lsr.judge.select.blockers import lacks_pytest
from lsr.plan.jobs import Job
from lsr.plan.results import Choice, FunctionResult, PlanResult
from lsr.plan.turns import Turns
from lsr.session.outcome import about_answers
from lsr.session.results import RunStatus
from lsr.workspace.saving import diff_of

# With one of these, that a function is left says nothing of its bodies.
_OF_THE_MODEL = ("server", "no-model", "model-crashed")


class PlanOutcome:
    def __init__(
        self, turns: Turns, *, choices: list[Job], unmet_goals: list[str], is_stale: bool
    ) -> None:
        self._turns = turns
        self._scope = turns.scope
        self._choices = choices
        self._unmet_goals = unmet_goals
        self._is_stale = is_stale
        self._jobs = [job for job in turns.scope.jobs if not turns.is_cleared(job)]
        self._solved = [job.name for job in self._jobs if job.accepted]
        self._left = [job for job in self._jobs if not job.accepted]
        errors = (job.error for job in self._left if job.error)
        self._error = next((each for each in errors if each.code in _OF_THE_MODEL), None)

    def result(self) -> PlanResult:
        return PlanResult(
            self._status(),
            self._message(),
            tuple(map(self._result_of, self._jobs)),
            tuple(self._scope.not_run),
            tuple(map(self._choice_of, self._choices)),
            str(self._error or ""),
        )

    def _status(self) -> RunStatus:
        if self._turns.cancel.is_set():
            return "cancelled"
        if self._is_stale:
            return "stale"
        is_blind = not (self._jobs or self._scope.goals) and self._scope.not_run
        if not (self._left or self._unmet_goals or is_blind):
            return "passed"
        is_open = self._choices or (self._left and all(job.withheld for job in self._left))
        return "unconfirmed" if is_open else "failed"

    def _choice_of(self, job: Job) -> Choice:
        assert job.withheld
        return Choice(job.argument, diff_of(self._turns.texts.changes({job: job.withheld.program})))

    def _result_of(self, job: Job) -> FunctionResult:
        status, message = self._status_and_message_of(job)
        progress = dataclasses.replace(job.progress, seconds=job.seconds)
        review = job.review if job.accepted else Review()
        return FunctionResult(job.argument, status, message, progress, review)

    def _status_and_message_of(self, job: Job) -> tuple[VerdictStatus, str]:
        if job.accepted:
            return job.verdict.status, self._message_of_a_pass(job)
        if job in self._choices:
            return "unconfirmed", f"A fix of {job.name} would mend the test."
        message = job.message or f"{job.name} did not get its turn."
        if job.withheld:
            return "unconfirmed", message
        written = {other.label for other in self._turns.bodies}
        lacking = [set(needs) - written for needs in self._scope.tests_of(job).values()]
        if lacking and all(lacking):
            needed = names_of(sorted(set.union(*lacking)))
            return "failed", f"{job.name} cannot be tested without {needed}."
        if job.error:
            return "no-tests" if job.error.code == "no-tests" else "error", message
        return "failed", message

    def _message_of_a_pass(self, job: Job) -> str:
        """Without what the plan's own message says for all."""
        verdict = job.verdict
        own = tuple(each for each in verdict.not_run if each not in self._scope.not_run)
        rest = dataclasses.replace(verdict, unrelated=0, not_run=own).qualifications()
        rest += about_answers(job.accepted) if job.accepted else ""
        return f"{job.name} {verdict.summary()}.{rest}{warned(job.progress.warnings)}"

    def _message(self) -> str:
        if self._turns.cancel.is_set() and not self._jobs:
            return "Cancelled."
        sentences = [self._headline(), str(self._error or ""), self._unconfirmed()]
        sentences += [self._new_stubs(), self._not_run()]
        return " ".join(filter(None, sentences))

    def _headline(self) -> str:
        goals = ", ".join(self._scope.goals)
        if self._choices:
            fixes = " or of ".join(job.name for job in self._choices)
            doubt = "but the fault may lie elsewhere"
            if len(self._choices) > 1:
                doubt = "and it is not clear which is at fault"
            return f"{goals} passes with a fix of {fixes}, {doubt}; choose the function to fix."
        if not goals:
            return self._count() if self._jobs else "There is no stub to write."
        if self._left or self._unmet_goals:
            unmet = f"{next(iter(self._unmet_goals), goals)} does not pass yet."
            return f"{unmet} {self._count()}" if self._jobs else unmet
        if self._jobs:
            return f"{goals} passes with the new {names_of(self._solved)}."
        return f"{goals} already passes."

    def _count(self) -> str:
        functions = "function passes" if len(self._jobs) == 1 else "functions pass"
        count = f"{len(self._solved)} of {len(self._jobs)} {functions}"
        if self._left:
            return f"{count}; left: {names_of(job.name for job in self._left)}."
        return f"{count}."

    def _unconfirmed(self) -> str:
        jobs = [job for job in self._jobs if job.withheld and job.verdict.gaps]
        if self._choices or not jobs:
            return ""
        why = Verdict(gaps=jobs[0].verdict.gaps).qualifications()
        return f"Not confirmed: {names_of(job.name for job in jobs)}.{why}"

    def _new_stubs(self) -> str:
        created = (new.qualname for new in self._turns.texts.created)
        stubs = [name for name in created if name not in self._solved]
        return f"New, as a stub: {names_of(stubs)}." if stubs else ""

    def _not_run(self) -> str:
        if not self._scope.not_run:
            return ""
        first, *others = self._scope.not_run
        more = f", and {len(others)} more" if others else ""
        text = f"Not run: {first.id} ({first.reason.rstrip('.')}){more}."
        if lacks_pytest(first.reason):
            return f"{text} Install pytest, or choose another interpreter."
        if re.search("No module named|cannot import name", first.reason):
            return f"{text} If it needs a new function, make that test pass."
        return text
