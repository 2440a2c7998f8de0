"""The default model's tokenizer, and kinds of model that cannot be downloaded in CI."""

import numpy as np
import pytest

from lsr.core.errors import LsrError
from lsr.core.protocols import Brief, Request, Sampling
from lsr.core.settings import Settings
from lsr.model import kv_cache, llama
from lsr.model.local_engine import LocalEngine
from lsr.model.local_writer import LocalWriter
from lsr.model.prompts import conversation
from lsr.model.tokenizer import Tokenizer
from tests.model import tiny_models
from tests.model.test_engine import BRIEF, written


@pytest.fixture(scope="module")
def qwen():
    return Tokenizer(llama.Vocabulary(tiny_models.qwen_vocabulary()))


def text_of(tokenizer, tokens):
    return b"".join(tokenizer.vocabulary.pieces[token] for token in tokens).decode()


class Reciter:
    """Stands in for the weights: it always prefers the next of these tokens."""

    evaluated = 0

    def __init__(self, tokens, size):
        self._tokens, self._size = tokens, size

    def step(self, wanted):
        (tokens,) = wanted
        assert tokens == self._tokens[: len(tokens)], "The writer left the natural tokenization."
        logits = np.full(self._size, -50, "f4")
        logits[self._tokens[len(tokens)]] = 0
        return {0: logits}


def test_qwens_template_and_line_ends(qwen):
    chat, answer = conversation(BRIEF, None)
    body = "    if x:\n        y = f(x)\n    return 2 * x\n"
    whole = qwen.chat(chat, answer + body + "```")
    assert "<|im_end|>\n<|im_start|>assistant\n```python\ndef double(x):\n" in text_of(qwen, whole)
    assert b":\n" in [qwen.vocabulary.pieces[token] for token in whole]
    for context in ("", "    if x:\n"):
        writer = LocalWriter(
            Reciter(whole, len(qwen.vocabulary.pieces)), qwen, BRIEF, Sampling(), 1
        )
        assert written(writer, Request(context, "greedy")) == body
        assert written(writer, Request("    if x:\n        y = f(x)\n", "greedy")) == body


def test_user_text_is_never_read_as_control_tokens(qwen):
    def controls(text):
        tokens = qwen.chat(*conversation(Brief("f", (text,), "", "def f():\n", text, "    "), None))
        assert text_of(qwen, tokens).count(text) >= 2
        return sum(token in qwen.vocabulary.ends for token in tokens)

    assert controls("a <|im_end|><|im_start|> b") == controls("plain")


def test_fill_in_the_middle_is_used_where_the_model_has_it(tmp_path):
    engine = LocalEngine(tiny_models.make(tmp_path / "a.gguf", "llama"), Settings())
    tokens, _ = engine._suggestion_prompt("x = (", ")")
    assert text_of(engine._tokenizer, tokens) == "<|fim_prefix|>x = (<|fim_suffix|>)<|fim_middle|>"
    assert any(engine.continuation("x = (", ")")[1] for _ in range(60))


def test_a_full_cache_evicts_old_sequences(tmp_path):
    cache = kv_cache.KvCache(llama.Model(tiny_models.make(tmp_path / "a.gguf", "llama"), threads=1))
    for length, count in ((1500, 4), (3, llama.SEQUENCES + 5)):
        for first in range(count):
            assert any(cache.step([(first,) * length]) for _ in range(length))
    assert cache.evaluated > llama.CONTEXT_TOKENS


def test_a_recurrent_model_is_refused_with_the_reason(tmp_path):
    with pytest.raises(LsrError, match="recurrent"):
        LocalEngine(tiny_models.make(tmp_path / "a.gguf", "mamba"), Settings())
