"""What a session has to show: one body, frozen with its verdict and the basis of that verdict."""

from dataclasses import dataclass

from lsr.core.review import BodyWarning
from lsr.core.verdict import Attempt, Program, Verdict
from lsr.judge.basis import Basis
from lsr.review.answers.expectation import Expectation
from lsr.source.function import Function


@dataclass(frozen=True)
class Offer:
    """Showing, reviewing, taking and writing all read this, and never the pool.

    The pool's best body moves while a search works. An offer is only ever replaced as a whole.
    """

    function: Function  # In the text that the body would go into.
    attempt: Attempt
    # None if the verdict is known to be out of date.
    basis: Basis | None
    warnings: tuple[BodyWarning, ...] = ()
    # The user's unsaved answers that were among its tests.
    answers: tuple[Expectation, ...] = ()
    # It is known to be no junk, and to respect the old body.
    is_screened: bool = False
    # It meets an example in the docstring that the old body does not.
    mends_an_example: bool = False
    # Another solution was wanted, and this one has been offered before.
    is_repeat: bool = False

    @property
    def program(self) -> Program:
        return self.attempt.program

    @property
    def verdict(self) -> Verdict:
        return self.attempt.verdict

    @property
    def is_the_present_body(self) -> bool:
        return self.program.body == self.function.body
