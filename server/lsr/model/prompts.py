"""The words that the model reads. Every strategy starts from the same first prompt."""

import textwrap

from lsr.core.protocols import Feedback, PromptContext

Chat = list[dict[str, str]]
_SYSTEM = "You are an expert Python programmer."
_FENCE = "```python\n"


def conversation(context: PromptContext, feedback: Feedback | None) -> tuple[Chat, str]:
    """The turns so far, and the start of the answer, which ends where the body begins."""
    task = f"Implement `{context.name}`."
    # First, so that it stays cached for a neighbour, a changed test and a refinement.
    code = f"{_FENCE}{context.background.rstrip()}\n```\n" if context.background else ""
    if feedback and feedback.text is None:
        # Asked in the docstring's words, the model writes other and shorter bodies than under it.
        words = textwrap.dedent(context.docstring).strip()[3:-3].strip() or task
        chat = _asking(f"{code}{words}\n{feedback.failure}")
        return chat, _FENCE + context.preamble + context.signature
    if context.tests:
        task += " It must pass these tests:\n" + "\n".join(context.tests)
    chat = _asking(code + task)
    answer = _FENCE + context.preamble + context.signature + context.docstring
    if feedback is None:
        return chat, answer
    # The first prompt stays a prefix, so only the feedback has to be read.
    chat.append({"role": "assistant", "content": f"{answer}{feedback.text}```"})
    chat.append({"role": "user", "content": f"That is wrong: {feedback.failure}\nFix it."})
    return chat, _FENCE + context.signature


def _asking(task: str) -> Chat:
    return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": task}]
