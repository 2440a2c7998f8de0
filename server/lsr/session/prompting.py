"""A session's prompt, from the tests that it has found."""

from lsr.core.cancel import NEVER
from lsr.judge.cases import cases_by_test
from lsr.judge.run.suite import Suite
from lsr.prompt import gathering
from lsr.prompt.context import LEFT_OUT, Importable
from lsr.prompt.sizing import prompt_size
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
    size = prompt_size_of(session)
    cases = cases_by_test(suite)
    context = gathering.context_with_tests(suite, project, size, cases, first=first)
    if LEFT_OUT in context.docstring:
        session.resources.notify(
            f"The model is not shown the middle of the docstring of {context.name}, which is too "
            "long to read in time. To show it, raise `budget` or `prompt_tokens`."
        )
    return context


def prompt_size_of(session: Session) -> int:
    """It is settled once, since another prompt would cost the search its tree."""
    settings = session.target.settings
    key = (settings.prompt_tokens, settings.model, settings.remote_url)
    if key not in session.prompt_sizes:
        session.prompt_sizes[key] = prompt_size(settings, session.resources.models.speed(settings))
    return session.prompt_sizes[key]


def first_context(session: Session) -> PromptContext:
    """What a run would start with. Needs no model."""
    with session.resources.turn:
        session.rebase()
        suite = session.suite(NEVER)
        refuse_if_untestable(suite)
        return context_for(session, suite, gathering.importable_for(suite))
