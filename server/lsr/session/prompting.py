"""A session's prompt, from the tests that it has found."""

from lsr.core.cancel import NEVER
from lsr.judge.run.suite import Suite
from lsr.prompt import gathering
from lsr.prompt.context import Importable
from lsr.prompt.wording import PromptContext
from lsr.session.judges import refuse_if_untestable
from lsr.session.session import Session


def context_for(session: Session, suite: Suite, project: Importable) -> PromptContext:
    """The user's answers come first, and in a fix the tests that fail."""
    first: set[str] = set()
    if laid := session.answers.laid_over(session.tracker.buffers()):
        first.update(laid.tests)
    if session.is_fixing:
        first.update(test.id for test in suite.check(None).failures)
    most_tokens = session.target.settings.prompt_tokens
    return gathering.context_with_tests(suite, project, most_tokens, first=first)


def first_context(session: Session) -> PromptContext:
    """What a run would start with. Needs no model."""
    with session.resources.turn:
        session.rebase()
        suite = session.suite(NEVER)
        refuse_if_untestable(suite)
        return context_for(session, suite, gathering.importable_for(suite))
