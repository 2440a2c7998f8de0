"""What the search for one function keeps from one run to the next, and the rules that keep it true.

1. The pool of bodies stays, whatever changes.
2. A verdict is a fact about one basis. When that changes, every verdict is stale.
3. Only a run, or the user's own choice, replaces the offer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.ids import is_within
from lsr.core.review import BodyWarning
from lsr.core.verdict import Attempt, NotRun, Program
from lsr.judge.basis import Basis
from lsr.judge.run.suite import Suite
from lsr.review.answers.answers import Answers
from lsr.review.questions import Questions
from lsr.search.pool import Candidate, Pool
from lsr.search.strategy import Parameters
from lsr.session.offer import Offer
from lsr.session.resources import Resources
from lsr.session.results import MODES, Mode, Phase, Progress
from lsr.session.target import Target, follow, function_of
from lsr.session.tracking import BasisTracker, Buffers
from lsr.session.trees import TreeKeeper
from lsr.source.imports import visible_names
from lsr.source.prefix import canonical
from lsr.workspace.keeping import Subject

REPLACES = BodyWarning("replaces", 1, "The present body already passes these tests.")
# Passes after so many programs are wrong about twice as often as first ones.
_LATE = 6
_USUAL = Parameters()


@dataclass
class RunState:
    """Of a session's latest run."""

    writes: bool = False
    is_under_way: bool = False
    error: LsrError | None = None


class Session:
    def __init__(
        self,
        resources: Resources,
        target: Target,
        mode: Mode,
        *,
        seed: int = 0,
        parameters: Parameters = _USUAL,
        buffers: Callable[[], Buffers] | None = None,
    ) -> None:
        """`buffers` gives the texts to lay over the files, if they are not the client's own."""
        if mode not in MODES:
            raise LsrError(f"There is no mode {mode!r}", "choose generate, fix or draft")
        self.resources = resources
        self.mode = mode
        self.pool = Pool()
        buffers = buffers or (lambda: resources.buffers)
        self.function = function_of(target, buffers())
        self.subject = Subject.of(target.path, self.function)
        self.answers = Answers(resources.answers, self.subject, target.root, resources.notify)
        self.questions = Questions(self.answers)
        self.tracker = BasisTracker(target, buffers, self.answers)
        self.trees = TreeKeeper(self.pool, parameters, seed)
        self.offer: Offer | None = None
        self.last_run = RunState()
        # It is about the body in the file, also when the user changes that.
        self.is_review = False
        # The tests that call the function on the first basis, if a run has shown them already.
        self.callers: tuple[str, ...] = ()
        # The best body for which a cleaner one has been sought.
        self.looked_beyond: Candidate | None = None
        # A new body is wanted although the present one passes.
        self.replaces_a_pass = False
        # By the settings that each was chosen for.
        self.prompt_sizes: dict[object, int] = {}

    @property
    def target(self) -> Target:
        return self.tracker.target

    @property
    def basis(self) -> Basis:
        assert self.tracker.basis, "No run has begun."
        return self.tracker.basis

    @property
    def is_fixing(self) -> bool:
        return self.mode == "fix" and not self.function.is_stub

    @property
    def is_one_of_several(self) -> bool:
        """Whether its tests run with other functions' new bodies, which are not in the files."""
        return self.tracker.buffers() != self.resources.buffers

    @property
    def rivals(self) -> list[Program]:
        """The bodies beside the offer that pass the chosen tests."""
        offered = self.offer.program if self.offer else None
        passes = (each.attempt for each in self.pool.candidates if each.passes)
        return [each.program for each in passes if each and each.program != offered]

    def retarget(self, target: Target) -> None:
        """To other settings or tests."""
        if (target.path, target.root) != (self.target.path, self.target.root):
            raise LsrError("A search belongs to one function", "start another search")
        self.tracker.target = target

    def pool_a_body(self, body: str) -> Candidate:
        """One that is the user's own or has been tidied before, and stays as it is."""
        key = canonical(body, visible_names(self.function))
        candidate = self.pool.add(body, key)
        if candidate.body != body:
            self.pool.reword(candidate, body, key)
        candidate.is_tidy = True
        return candidate

    def has_pooled(self, body: str) -> bool:
        return self.pool.find(canonical(body, visible_names(self.function))) is not None

    def review_the_present_body(self) -> None:
        self.is_review = True
        self.pool.choose(self.pool_a_body(self.function.body))

    def suite(self, cancel: Cancel) -> Suite:
        """The function's tests, on the basis."""
        suites = self.resources.search_suites
        return suites.prepare(self.basis, self.function, cancel, self.callers).suite

    def rebase(self) -> None:
        """Take the present state of things as the basis."""
        before = self.tracker.basis
        if self.tracker.rebase() is not before:
            self._outdate_verdicts()
            if before:
                self.callers = ()

    def follow_the_function(self) -> None:
        """To wherever it stands in its file, on the basis."""
        before = self.function.body
        self.function = follow(self.function, self.target, self.basis.version.unsaved)
        best = self.pool.best
        if self.is_review and self.function.body != before and best and best.body == before:
            self.review_the_present_body()

    def start_afresh(self) -> None:
        """Something that the basis does not show has changed."""
        self._outdate_verdicts()
        self.offer_the_best()
        self.resources.findings.forget()
        self.resources.search_suites.close()

    def take(self, candidate: Candidate) -> None:
        self.pool.choose(candidate)
        self.offer_the_best()

    def offer_the_best(self) -> None:
        best = self.pool.best
        if not (best and best.attempt):
            return
        earlier = self.offer.answers if self.offer else ()
        self.offer = Offer(
            self.function,
            self._unless_an_answer_has_not_run(best.attempt) if best.is_current else best.attempt,
            self.tracker.basis if best.is_current else None,
            self._warnings_about(best),
            answers=self.tracker.answers_of_the_basis if best.is_current else earlier,
            is_screened=best.is_screened,
            mends_an_example=best.mends_an_example,
            is_repeat=best.passes and not self.pool.is_solved,
        )

    def _unless_an_answer_has_not_run(self, attempt: Attempt) -> Attempt:
        """The project's command may not collect a new test, and then it has settled nothing."""
        verdict = attempt.verdict
        ran = [test.id for test in verdict.tests] + [each.id for each in verdict.not_run]
        keys = self.tracker.tests_of_the_answers
        missing = [key for key in keys if not any(is_within(test, [key]) for test in ran)]
        if not (verdict.is_pass and missing):
            return attempt
        reason = "It is an answer of yours, and the tests did not run it; withdraw that answer."
        gaps = tuple(NotRun(key, reason) for key in missing)
        verdict = replace(verdict, not_run=(*gaps, *verdict.not_run), gaps=gaps, unconfirmed=True)
        return Attempt(attempt.program, verdict)

    def is_stale(self, offer: Offer) -> bool:
        """As far as the last look at the disk has seen."""
        return offer.basis is not self.tracker.basis or self.tracker.is_stale

    def progress(self, phase: Phase) -> Progress:
        """As far as the last look at the disk has seen. Any thread may ask."""
        offer = self.offer
        if offer is None:
            return Progress(phase, candidates=self.pool.judged, tokens=self.trees.tokens)
        is_stale = self.is_stale(offer)
        return Progress(
            phase,
            offer.attempt,
            is_stale,
            candidates=self.pool.judged,
            tokens=self.trees.tokens,
            warnings=offer.warnings,
            has_new_answers=is_stale and offer.answers != self.answers.expectations,
        )

    def verified_offer(self) -> Offer | None:
        """The offer, if it passes the tests as they are now."""
        self.tracker.look()
        offer = self.offer
        if offer and offer.verdict.is_pass and not self.is_stale(offer):
            return offer
        return None

    def _outdate_verdicts(self) -> None:
        self.pool.invalidate()
        self.trees.note_outdated_verdicts()

    def _warnings_about(self, best: Candidate) -> tuple[BodyWarning, ...]:
        if not best.is_confirmed:
            return ()
        warnings = list(best.warnings or ())
        if best.number >= _LATE and self.mode == "generate":
            late = f"It passed only after {best.number} others had been tried"
            warnings.append(BodyWarning("late", 1, f"{late}, so it may fit by chance."))
        if self.replaces_a_pass and best.body != self.function.body:
            warnings.append(REPLACES)
        return tuple(warnings)
