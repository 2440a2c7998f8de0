"""The default model's tokenizer, and kinds of model that cannot be downloaded in CI."""

import random

import pytest

from lsr.core.errors import LsrError
from lsr.core.protocols import Prefix, Prompt, PromptContext, Token
from lsr.core.settings import Settings
from lsr.model.local.engine import LocalEngine
from lsr.model.local.llama.model import CONTEXT_TOKENS, SEQUENCES
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.local.tokenizer import Tokenizer
from lsr.model.prompts import conversation
from lsr.search.writer import Writer
from tests.model import tiny_models
from tests.model.test_engine import CONTEXT, written


@pytest.fixture(scope="module")
def qwen():
    return Tokenizer(Vocabulary(tiny_models.qwen_vocabulary()))


def text_of(tokenizer, tokens):
    return b"".join(tokenizer.vocabulary.pieces[token] for token in tokens).decode()


class Reciter:
    """Stands in for the weights: it always prefers the next of these tokens."""

    evaluated, gives_probabilities, can_draw = 0, True, False

    def __init__(self, tokenizer, tokens):
        self.encode, self._pieces, self._tokens = (
            tokenizer.encode,
            tokenizer.vocabulary.pieces,
            tokens,
        )

    def next_tokens(self, prefixes, should_stop=None):
        (tokens,) = (prefix.tokens for prefix in prefixes)
        assert tokens == self._tokens[: len(tokens)], "The writer left the natural tokenization."
        self.evaluated += 1
        token = self._tokens[len(tokens)]
        return [[(Token(token, self._pieces[token]), 0.0)]]


def test_qwens_template_and_line_ends(qwen):
    chat, answer = conversation(CONTEXT, None)
    body = "    if x:\n        y = f(x)\n    return 2 * x\n"
    whole = qwen.chat(chat, answer + body + "```")
    assert "<|im_end|>\n<|im_start|>assistant\n```python\ndef double(x):\n" in text_of(qwen, whole)
    assert b":\n" in [qwen.vocabulary.pieces[token] for token in whole]
    for context in ("", "    if x:\n"):
        writer = Writer(Reciter(qwen, whole), random.Random(0))
        assert written(writer, context) == body
        spent = writer.tokens
        assert written(writer, "    if x:\n        y = f(x)\n") == body
        assert context or writer.tokens == spent


def test_user_text_is_never_read_as_control_tokens(qwen):
    def controls(text):
        tokens = qwen.chat(
            *conversation(PromptContext("f", (text,), "", "def f():\n", text, "    "), None)
        )
        assert text_of(qwen, tokens).count(text) >= 2
        return sum(token in qwen.vocabulary.ends for token in tokens)

    assert controls("a <|im_end|><|im_start|> b") == controls("plain")


def test_fill_in_the_middle_is_used_where_the_model_has_it(tmp_path):
    engine = LocalEngine(tiny_models.make(tmp_path / "a.gguf", "llama"), Settings())
    prefix = engine.tokenizer.encode_cursor("x = (", ")")
    assert (
        text_of(engine.tokenizer, prefix.tokens)
        == "<|fim_prefix|>x = (<|fim_suffix|>)<|fim_middle|>"
    )
    assert engine.next_tokens([prefix])[0]


def test_a_full_cache_evicts_old_sequences_but_not_a_searchs_prompt(tmp_path):
    engine = LocalEngine(tiny_models.make(tmp_path / "a.gguf", "llama"), Settings())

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


def test_a_recurrent_model_is_refused_with_the_reason(tmp_path):
    with pytest.raises(LsrError, match="recurrent"):
        LocalEngine(tiny_models.make(tmp_path / "a.gguf", "mamba"), Settings())
