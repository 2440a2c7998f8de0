"""The words that the model reads. Every strategy starts from the same first prompt."""

import textwrap
from typing import NoReturn

import jinja2
import jinja2.sandbox

from lsr.core.errors import LsrError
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


def without_template(chat: Chat) -> str:
    """For a base model, which has no turns."""
    return "".join(turn["content"] + "\n\n" for turn in chat[1:])


def render(template: str, chat: Chat, bos: str, eos: str) -> str:
    if not template:
        return without_template(chat)
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    helpers = {"raise_exception": _refuse, "strftime_now": lambda _: ""}
    for messages in (chat, chat[1:]):  # Some templates refuse a system message.
        try:
            return environment.from_string(template, helpers).render(
                messages=messages,
                add_generation_prompt=True,
                enable_thinking=False,
                bos_token=bos,
                eos_token=eos,
            )
        except jinja2.TemplateError as error:
            reason = error
    raise LsrError(f"The model's chat template fails ({reason})", "choose another model")


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
