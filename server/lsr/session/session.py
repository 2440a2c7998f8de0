"""What the search for one function keeps from one run to the next, and the rules that keep it true.

1. The pool of bodies stays, whatever changes.
2. A verdict is a fact about one basis. When that changes, every verdict is stale.
3. Only a run, or the user's own choice, replaces the offer.
"""

from collections.abc import Callable

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.review import BodyWarning
from lsr.judge.basis import Basis
from lsr.judge.run.suite import Suite
from lsr.review.answers.answers import Answers
from lsr.search.pool import Candidate, Pool
from lsr.search.strategy import Parameters
from lsr.session.offer import Offer
from lsr.session.resources import Resources
from lsr.session.results import MODES, Mode
from lsr.session.target import Target, follow, function_of
from lsr.session.tracking import BasisTracker, Buffers
from lsr.session.trees import TreeKeeper
from lsr.source.imports import visible_names
from lsr.source.prefix import canonical

REPLACES = BodyWarning("replaces", 1, "The present body already passes these tests.")
# Passes after so many programs are wrong about twice as often as first ones.
_LATE = 6
_USUAL = Parameters()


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
        self.answers = Answers()
        self.tracker = BasisTracker(target, buffers or (lambda: resources.buffers), self.answers)
        self.trees = TreeKeeper(self.pool, parameters, seed)
        self.function = function_of(target, self.tracker.buffers())
        self.offer: Offer | None = None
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

    def retarget(self, target: Target) -> None:
        """To other settings or tests."""
        if (target.path, target.root) != (self.target.path, self.target.root):
            raise LsrError("A search belongs to one function", "start another search")
        self.tracker.target = target

    def pool_the_present_body(self) -> None:
        body = self.function.body
        candidate = self.pool.add(body, canonical(body, visible_names(self.function)))
        candidate.is_tidy = True  # It is the user's own, and stays as it is.

    def suite(self, cancel: Cancel) -> Suite:
        """The function's tests, on the basis."""
        return self.resources.search_suites.prepare(self.basis, self.function, cancel).suite

    def rebase(self) -> None:
        """Take the present state of things as the basis."""
        before = self.tracker.basis
        if self.tracker.rebase() is not before:
            self._outdate_verdicts()

    def follow_the_function(self) -> None:
        """To wherever it stands in its file, on the basis."""
        self.function = follow(self.function, self.target, self.basis.version.unsaved)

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
        self.offer = Offer(
            self.function,
            best.attempt,
            self.tracker.basis if best.is_current else None,
            self._warnings_about(best),
            is_screened=best.is_screened,
            mends_an_example=best.mends_an_example,
            is_repeat=best.passes and not self.pool.is_solved,
        )

    def is_stale(self, offer: Offer) -> bool:
        """As far as the last look at the disk has seen."""
        return offer.basis is not self.tracker.basis or self.tracker.is_stale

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
