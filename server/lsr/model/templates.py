"""A chat as the text that a model was trained on, up to where its answer begins.

A template's own opening may leave a thought open, or lack a channel's header. The text before a
finished answer has neither fault, so a stand-in answer is rendered and cut off.
"""

import re
from typing import NoReturn

import jinja2
import jinja2.sandbox

from lsr.core.errors import LsrError
from lsr.core.protocols import Chat
from lsr.source.thoughts import is_an_empty_thought

_STAND_IN = "LSR_ANSWER_BEGINS_HERE"
# The tags of transformers that mark the assistant's text for training. They write nothing.
_GENERATION = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})")


def answered(chat: Chat) -> Chat:
    return [*chat, {"role": "assistant", "content": _STAND_IN}]


def before_answer(rendered: str, own_opening: str) -> str:
    """Of a rendering of `answered`; "" if the answer is not in it.

    The template's own opening is kept where it only adds an empty thought, as Gemma 4's does.
    """
    opening = rendered.rpartition(_STAND_IN)[0]
    if opening.rstrip().endswith("<think>"):
        return opening + "</think>\n"
    added = own_opening.removeprefix(opening)
    return (
        own_opening if opening and added != own_opening and is_an_empty_thought(added) else opening
    )


def without_template(chat: Chat) -> str:
    """For a base model, which has no turns."""
    return "".join(turn["content"] + "\n\n" for turn in chat[1:])


def render(template: str, chat: Chat, bos: str, eos: str) -> str:
    if not template:
        return without_template(chat)
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    names = {
        "raise_exception": _refuse,
        "strftime_now": lambda _: "",
        "enable_thinking": False,
        "bos_token": bos,
        "eos_token": eos,
    }
    reason = "it leaves out the assistant's turn"
    source = _GENERATION.sub(r"\1with\2", template)
    whole = answered(chat)
    # Some templates refuse a system message, and some an answer without a thought.
    without_system = whole[1:]
    with_thoughts = [{**turn, "reasoning": ""} for turn in whole]
    for turns in (whole, without_system, with_thoughts):
        try:
            compiled = environment.from_string(source, names)
            rendered = compiled.render(messages=turns, add_generation_prompt=False)
            own_opening = compiled.render(messages=turns[:-1], add_generation_prompt=True)
            if text := before_answer(rendered, own_opening):
                return text
        except (jinja2.TemplateError, TypeError) as error:
            reason = str(error)
    raise LsrError(f"The model's chat template fails ({reason})", "choose a model for chat or code")


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
