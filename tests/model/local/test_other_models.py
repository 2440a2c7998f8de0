"""The default model's tokenizer, and kinds of model that cannot be downloaded in CI."""

import functools
import random
import re
import subprocess
import sys

import numpy as np
import pytest

from lsr.core.protocols import Prefix, Prompt, Token
from lsr.core.settings import Settings
from lsr.model.local.engine import LocalEngine
from lsr.model.local.llama.model import CONTEXT_TOKENS, SEQUENCES
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.local.tokenizer import Tokenizer
from lsr.prompt.wording import PromptContext
from lsr.search.writer import Writer
from tests.model import tiny_models
from tests.model.support import CONTEXT, logits_of, written

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def qwen():
    return Tokenizer(Vocabulary(tiny_models.qwen_vocabulary()))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Gives the file of a tiny model, which is made only once."""
    folder = tmp_path_factory.mktemp("models")
    return functools.cache(lambda kind: tiny_models.make(folder / f"{kind}.gguf", kind))


def text_of(tokenizer, tokens):
    return b"".join(tokenizer.vocabulary.pieces[token] for token in tokens).decode()


class Reciter:
    """Stands in for the weights: it always prefers the next of these tokens."""

    evaluated = 0
    context = 4096
    gives_probabilities = True
    can_draw = False
    only_chats = False

    def __init__(self, tokenizer, tokens):
        self.encode = lambda prompt, _cancel: tokenizer.encode(prompt)
        self._pieces = tokenizer.vocabulary.pieces
        self._tokens = tokens

    def next_tokens(self, prefixes, cancel=None):
        (tokens,) = (prefix.tokens for prefix in prefixes)
        assert tokens == self._tokens[: len(tokens)], "The writer left the natural tokenization."
        self.evaluated += 1
        token = self._tokens[len(tokens)]
        return [[(Token(token, self._pieces[token]), 0.0)]]


def test_qwens_template_and_line_ends(qwen):
    chat, answer = CONTEXT.conversation(None)
    body = "    if x:\n        y = f(x)\n    return 2 * x\n"
    whole = qwen.chat(chat, answer + body + "```")
    assert "<|im_end|>\n<|im_start|>assistant\n```python\ndef double(x):\n" in text_of(qwen, whole)
    assert b":\n" in [qwen.vocabulary.pieces[token] for token in whole]
    for context in ("", "    if x:\n"):
        writer = Writer(Reciter(qwen, whole), random.Random(0))
        assert written(writer, context) == body
        spent = writer.tokens
        assert written(writer, "    if x:\n        y = f(x)\n") == body
        if not context:  # Then the second start lies on the path that was written.
            assert writer.tokens == spent


def test_user_text_is_never_read_as_control_tokens(qwen):
    def controls(text):
        context = PromptContext("f", (text,), "", "def f():\n", text, "    ")
        chat, answer = context.conversation(None)
        tokens = qwen.chat(chat, answer)
        assert text_of(qwen, tokens).count(text) >= 2
        return sum(token in qwen.vocabulary.ends for token in tokens)

    assert controls("a <|im_end|><|im_start|> b") == controls("plain")


def test_fill_in_the_middle_is_used_where_the_model_has_it(tiny):
    engine = LocalEngine(tiny("llama"), Settings())
    prefix = engine.tokenizer.encode_cursor("x = (", ")")
    assert (
        text_of(engine.tokenizer, prefix.tokens)
        == "<|fim_prefix|>x = (<|fim_suffix|>)<|fim_middle|>"
    )
    assert engine.next_tokens([prefix])[0]


def test_a_full_cache_evicts_old_sequences_but_not_a_searchs_prompt(tiny):
    engine = LocalEngine(tiny("llama"), Settings())

    def cost_of(prefix):
        before = engine.cache.evaluated
        assert any(engine.next_tokens([prefix])[0] for _ in prefix.tokens)
        return engine.cache.evaluated - before

    prompt = engine.encode(Prompt(CONTEXT))
    assert cost_of(prompt) == len(prompt.tokens)
    for length, count in ((1500, 4), (3, SEQUENCES + 5)):
        for first in range(count):
            cost_of(Prefix((first,) * length))
    assert engine.cache.evaluated > CONTEXT_TOKENS
    assert cost_of(prompt) == 1 and cost_of(Prefix((0,) * 1500)) > 1400


def test_logits_are_reserved_only_for_the_rows_in_use(tiny):
    program = """
import pathlib, sys, llama_cpp
from lsr.model.local.llama import library, model
library.start()
say = llama_cpp.llama_log_callback(lambda _, text, __: sys.stdout.buffer.write(text) and None)
llama_cpp.llama_log_set(say, None)
model.LlamaModel(pathlib.Path(sys.argv[1]), 1)
"""
    log = subprocess.check_output([sys.executable, "-c", program, tiny("qwen2")])
    megabytes = float(re.search(rb"CPU compute buffer size = *([\d.]+)", log)[1])
    assert megabytes < 100  # 512 rows of Qwen's logits alone are 297 MiB.


@pytest.mark.parametrize("architecture", ["mamba", "lfm2"])
def test_a_model_that_cannot_rewind_branches_from_the_prompts_end(tiny, architecture):
    engine = LocalEngine(tiny(architecture), Settings())
    assert not engine.model.can_rewind
    prompt = engine.encode(Prompt(CONTEXT)).tokens
    rng = random.Random(0)
    wanted = [prompt]
    found = {}
    for _ in range(12):  # Some go on, some branch, and together they outnumber the sequences.
        before = engine.cache.evaluated
        found |= dict(zip(wanted, logits_of(engine, wanted), strict=True))
        if wanted != [prompt]:
            assert engine.cache.evaluated - before <= sum(len(w) - len(prompt) + 1 for w in wanted)
        stems = rng.choices(list(found), k=30)
        wanted = list({(*stem, *rng.choices(range(3), k=rng.randint(1, 3))) for stem in stems})
    for tokens in rng.sample(list(found), 25):
        engine.cache.clear()
        np.testing.assert_allclose(logits_of(engine, [tokens])[0], found[tokens], atol=0.05)
    last_alike = [logits for tokens, logits in found.items() if tokens[-1] == 0]
    assert np.ptp(last_alike, axis=0).max() > 0.5


def test_a_windowed_model_never_branches_where_its_cache_has_been_reused(tiny):
    engine = LocalEngine(tiny("gemma3"), Settings())
    rng = random.Random(0)
    evicted, first, last = (tuple(rng.choices(range(200), k=k)) for k in (200, 200, 400))
    branch = (*first[:40], 1)
    (expected,) = logits_of(engine, [branch])
    engine.cache.clear()
    logits_of(engine, [evicted])
    logits_of(engine, [first])
    engine.cache._evict_one(spared=[], prompts=[])
    logits_of(engine, [last])  # It fills the gap, and runs on into the cells of the first.
    np.testing.assert_allclose(logits_of(engine, [branch])[0], expected, atol=0.05)


def test_reading_a_body_gives_the_chances_with_which_it_would_be_written(tiny):
    engine = LocalEngine(tiny("llama"), Settings())
    prompt = Prompt(CONTEXT, written="    return x\n")
    readings = engine.read(prompt)
    assert b"".join(reading.piece for reading in readings) == prompt.written.encode()
    tokens, _ = engine.tokenizer.encode_whole(prompt)
    (logits,) = logits_of(engine, [tokens[:-1]])
    expected = logits[tokens[-1]] - np.log(np.exp(logits).sum())
    assert readings[-1].log_chance == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("architecture", "mode"), [("qwen2", "generate"), ("lfm2", "fix")])
def test_a_whole_search_runs_on_random_weights(doubling, tiny, architecture, mode):
    if mode == "fix":
        doubling.write({"m.py": 'def f(x):\n    """Twice x."""\n    return len([x])\n'})
    search = doubling.search(model=str(tiny(architecture)), mode=mode, budget=300)
    for progress in search:
        if progress.tokens > 700:
            search.cancel()
    result = search.wait()
    assert result.status == "cancelled" and result.progress.tokens > 700
