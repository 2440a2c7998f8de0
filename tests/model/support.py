"""A prompt, and ways to put it to a model."""

from lsr.core.cancel import NEVER
from lsr.core.protocols import Prompt
from lsr.prompt.wording import PromptContext
from lsr.search.rollout import Rollout
from lsr.search.steps import drive
from lsr.search.tree import Node

CONTEXT = PromptContext(
    "double", ("assert double(2) == 4",), "", "def double(x):\n", "Twice x.", "    "
)


def logits_of(engine, wanted):
    found = {}
    while missing := [tokens for tokens in wanted if tokens not in found]:
        step = engine.cache.step(missing, 32, engine.model.decode)
        found |= {missing[n]: logits.copy() for n, logits in step.items()}
    return [found[tokens] for tokens in wanted]


def written(writer, lines="", context=CONTEXT, feedback=None):
    """The greedy body after these lines."""
    place = drive(writer.place_of(Prompt(context, feedback, lines)), NEVER)
    rollout = Rollout(Node(), place, context.indent)
    writer.start(rollout)
    while not rollout.is_over:
        drive(writer.next_line(), NEVER)
    return rollout.text


def next_tokens_of(model, prefix, cancel=None):
    while True:
        (top,) = model.next_tokens([prefix], cancel)
        if top:
            return top


def cost_of(model, prompt):
    prefix = model.encode(prompt)
    before = model.evaluated
    next_tokens_of(model, prefix)
    return model.evaluated - before
