"""The real model, through llama.cpp."""

import dataclasses
import random

import numpy as np
import pytest

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError
from lsr.core.protocols import Feedback, Prefix, Prompt
from lsr.core.settings import Settings
from lsr.model.local.engine import LocalEngine
from lsr.model.local.kv_cache import KvCache
from lsr.model.local.llama.model import CacheFullError, LlamaModel
from lsr.model.local.process import LocalModel
from lsr.prompt.context import prompt_context_for
from lsr.prompt.wording import PromptContext
from lsr.search.writer import Writer
from lsr.session.suggest import Suggester
from lsr.source.function import Module
from tests.model.support import CONTEXT, cost_of, logits_of, next_tokens_of, written


@pytest.fixture(scope="module")
def engine(real_model):
    loaded = LocalEngine(real_model, Settings())
    yield loaded
    loaded.model.close()


@pytest.fixture(scope="module")
def loaded(real_model):
    model = LocalModel(real_model, Settings(), pytest.fail)
    model.load()
    yield model
    model.close()


@pytest.fixture
def writer(loaded):
    loaded.forget()
    return Writer(loaded, random.Random(0))


def test_a_batch_from_a_shared_cache_gives_the_logits_of_decoding_alone(engine):
    def spread(logits):
        weights = np.exp(logits - logits.max())
        return weights / weights.sum()

    prompt = tuple(engine.model.tokenize('def total(prices):\n    """Add up the prices."""'))
    tails = ("\n    return sum(", "\n    result = 0\n    for", "\n    if not", "\n    import")
    wanted = [prompt + tuple(engine.model.tokenize(tail)) for tail in tails]
    engine.cache.clear()
    before = engine.cache.evaluated
    together = logits_of(engine, wanted)
    prefixes = {tokens[:end] for tokens in wanted for end in range(1, len(tokens) + 1)}
    assert engine.cache.evaluated - before == len(prefixes)
    for number, tokens in enumerate(wanted):
        engine.cache.clear()
        (alone,) = logits_of(engine, [tokens])
        # Quantized kernels round differently at each batch size.
        assert np.abs(alone - together[number]).mean() < 0.3
        assert np.abs(spread(alone) - spread(together[number])).sum() < 0.2
        assert np.abs(spread(alone) - spread(together[number - 1])).sum() > 1


def test_a_reminder_costs_little_more_than_its_own_words_and_gets_a_body(writer):
    written(writer)
    first = writer.tokens
    assert "    return " in written(writer, feedback=Feedback(None, "assert double(3) == 6"))
    assert writer.tokens - first < first


def test_sequences_that_overflow_the_cache_take_turns(real_model):
    small = LlamaModel(real_model, threads=2, context=256)
    cache = KvCache(small)
    wanted = [(1, *range(1000 * n, 1000 * n + 100)) for n in range(1, 6)]
    answered = []
    while len(answered) < len(wanted):
        missing = [each for each in wanted if each not in answered]
        answered += [missing[n] for n in cache.step(missing, 64, small.decode)]
    small.close()
    assert answered == wanted and cache.evaluated <= 505


def test_an_overflow_narrows_the_batch_only_until_the_next_prompt(real_model):
    small = LlamaModel(real_model, threads=2, context=256)
    cache = KvCache(small)

    def full(rows):
        raise CacheFullError

    wanted = [(1, *range(1000 * n, 1000 * n + 100)) for n in (1, 2)]
    assert cache.step(wanted, 256, full) == {}
    assert list(cache.step(wanted, 256, small.decode)) == [0]
    cache.keep((1,))
    assert sorted(
        cache.step(wanted, 256, small.decode) | cache.step(wanted, 256, small.decode)
    ) == [0, 1]
    small.close()


def test_a_child_and_a_refinement_pay_only_for_what_is_new(writer):
    written(writer)
    first = writer.tokens
    assert written(writer, "    y = x + x\n") == "    y = x + x\n    return y\n"
    assert writer.tokens - first < 20
    second = writer.tokens
    written(writer, feedback=Feedback("    return x\n", "it gave 2"))
    assert writer.tokens - second < first


def test_next_tokens_are_ranked_and_spell_the_forced_text(loaded):
    prefix = loaded.encode(Prompt(CONTEXT, None, "    if x:\n"))
    top = next_tokens_of(loaded, prefix)
    logits = [logit for _, logit in top]
    assert logits == sorted(logits, reverse=True) and len(logits) > 1
    assert all(token.piece.startswith(b"\n") for token, _ in top)


def test_a_character_split_over_tokens_stays_whole(engine, writer):
    assert len(engine.model.tokenize("🦜")) > 1
    context = PromptContext(
        "bird",
        ("assert bird() == '🦜'",),
        "",
        "def bird():\n",
        "Return '🦜'.",
        "    ",
    )
    assert "🦜" in written(writer, context=context)


def test_a_model_that_would_rather_end_the_function_still_writes_code(writer):
    empty = "".join(
        f'def {name}(x):\n    """{name.title()} x."""\n\n' for name in ("halve", "negate", "square")
    )
    text = written(writer, context=dataclasses.replace(CONTEXT, preamble=empty))
    assert text.startswith("    return ")


def test_a_prompt_that_cannot_fit_is_refused(writer):
    with pytest.raises(LsrError, match="lower `prompt_tokens`"):
        written(writer, context=dataclasses.replace(CONTEXT, docstring="word " * 5000))


def test_a_keystroke_evaluates_only_a_few_tokens(loaded):
    def suggest(before):
        return Suggester().suggest(loaded, before, len(before), NEVER)

    top = 'import math\n\n\ndef circle_area(radius):\n    """Return the area of a circle of this radius."""\n'
    assert suggest(top + "    ret").startswith("urn math.pi")
    before = loaded.evaluated
    assert suggest(top + "    return ").startswith("math.pi")
    assert loaded.evaluated - before < 15


def test_what_neighbours_share_is_read_once(loaded):
    imports = "".join(f"from package_{n} import thing_{n}\n" for n in range(8))
    fields = "".join(f"        self.field_{n} = thing_{n}()\n" for n in range(6))
    stubs = "".join(f'    def {name}(self):\n        """Do it."""\n' for name in ("add", "pop"))
    module = Module(f"{imports}class Bag:\n    def __init__(self):\n{fields}{stubs}", "m.py")

    def prompt(name, test, feedback=None):
        context = prompt_context_for(module.named(name), [test], lambda *_: None, 400)
        return Prompt(context, feedback)

    loaded.forget()
    whole = cost_of(loaded, prompt("add", "assert Bag().add()"))
    assert cost_of(loaded, prompt("add", "assert not Bag().add()")) < whole / 5
    assert cost_of(loaded, prompt("add", "assert Bag().add()", Feedback(None, "no"))) < whole / 5
    assert cost_of(loaded, prompt("pop", "assert Bag().pop()")) < whole / 3


def test_a_stop_ends_a_slice_and_leaves_the_cache_sound(engine, loaded):
    prefix = Prefix(tuple(engine.model.tokenize("x = 1\n" * 30 + "import numpy as")))
    engine.cache.clear()
    asked = []

    def is_asked_often():
        asked.append("should stop?")
        return len(asked) > 50

    before = engine.cache.evaluated
    assert engine.next_tokens([prefix], Cancel(is_asked_often)) == [None]
    assert (len(asked), engine.cache.evaluated) == (51, before)
    for model in (engine, loaded):
        model.next_tokens([prefix], Cancel(lambda: True))
        best, _ = next_tokens_of(model, prefix, NEVER)[0]
        assert best.piece == b" np"


# This comes last, since a later test would have to load the model again.
def test_a_known_path_costs_nothing_even_after_the_process_is_lost(writer, loaded):
    greedy = written(writer)
    spent = writer.tokens
    assert greedy.startswith("    return") and greedy.endswith("\n")
    loaded.close()
    assert (written(writer), writer.tokens, loaded.is_loaded) == (greedy, spent, False)
