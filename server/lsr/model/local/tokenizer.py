"""Turning prompts into tokens so that the model can go on from any point."""

import dataclasses
import functools
import re

import numpy as np
from numpy.typing import NDArray

from lsr.core.errors import LsrError
from lsr.core.protocols import Chat, Prefix, Prompt
from lsr.model import templates
from lsr.model.local.kv_cache import Tokens
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.local.offload import CONTEXT_TOKENS

_BREAK = "\ue000"  # A private-use character: the text is tokenized in separate runs around it.
_MATCHES_NOTHING = "(?!)"
_ROOM_TO_WRITE = 512


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary, context: int = CONTEXT_TOKENS) -> None:
        self._longest_prompt = context - _ROOM_TO_WRITE
        self.vocabulary = vocabulary
        controls = [vocabulary.pieces[token].decode(errors="ignore") for token in vocabulary.ends]
        pattern = "|".join(re.escape(each) for each in controls if each)
        self._control = re.compile(pattern or _MATCHES_NOTHING)
        self.fitting = functools.lru_cache(maxsize=64)(self._fitting)

    def encode(self, prompt: Prompt) -> Prefix:
        chat, answer = prompt.context.conversation(prompt.feedback)
        if prompt.written:
            tokens = self.chat(chat, answer + prompt.written)
            prefix = self._backed_up(tokens, _blanks_at_end(prompt.written))
        else:
            # Indent as if a statement followed. Left to choose, a model that would rather end
            # the function spells the indentation in a way that it has never seen, and babbles.
            tokens = self.chat(chat, f"{answer}{prompt.context.indent}x")
            prefix = self._backed_up(tokens, len(" x"))
            prefix = Prefix(prefix.tokens, prefix.forced.removesuffix(b"x"))
        # Lines that are written already have used some of that room.
        if len(prefix.tokens) <= self._longest_prompt or (prompt.written and not prompt.feedback):
            return prefix
        if prompt.feedback:
            return self.encode(dataclasses.replace(prompt, feedback=None))
        raise LsrError(
            f"The prompt for {prompt.context.name} takes {len(prefix.tokens)} tokens, "
            f"and at most {self._longest_prompt} fit",
            "lower `prompt_tokens`, or shorten its signature",
        )

    def encode_whole(self, prompt: Prompt) -> tuple[Tokens, int]:
        """The prompt with all its written lines, and how many tokens lie wholly before those."""
        chat, answer = prompt.context.conversation(prompt.feedback)
        tokens = self.chat(chat, answer + prompt.written)
        written = len(prompt.written.encode(errors="replace"))
        start = len(self._backed_up(tokens, written).tokens)
        if len(tokens) > self._longest_prompt:
            return tokens[:start], start
        return tokens, start

    def encode_cursor(self, before: str, after: str) -> Prefix:
        tokenize = self.vocabulary.tokenize
        if self.vocabulary.fim:
            prefix, suffix, middle = self.vocabulary.fim
            tokens = [prefix, *tokenize(before), suffix, *tokenize(after), middle]
            return Prefix(self._opened(tokens))
        # The cursor may be in the middle of a word or of an indentation.
        open_end = max(_blanks_at_end(before), 1)
        return self._backed_up(self._opened(tokenize(before or "\n")), open_end)

    def chat(self, chat: Chat, answer: str) -> Tokens:
        """The template's control tokens count; the same words in the user's text do not."""
        vocabulary = self.vocabulary
        turns = [{**turn, "content": self._defused(turn["content"])} for turn in chat]
        bos = self._text_of(vocabulary.bos)
        eos = self._text_of(vocabulary.eos)
        text = templates.render(vocabulary.template, turns, bos, eos) + self._defused(answer)
        tokens = []
        for run in text.split(_BREAK):
            tokens += vocabulary.tokenize(run, special=True)
        return self._opened(tokens)

    def _text_of(self, token: int) -> str:
        """A model gives a negative number for a special token that it lacks."""
        return self.vocabulary.pieces[token].decode() if token >= 0 else ""

    def _opened(self, tokens: list[int]) -> Tokens:
        needs_bos = self.vocabulary.adds_bos and tokens[:1] != [self.vocabulary.bos]
        return (self.vocabulary.bos, *tokens) if needs_bos else tuple(tokens)

    def _defused(self, text: str) -> str:
        """With a break in each word that spells a control token."""
        return self._control.sub(lambda match: _broken(match[0]), text)

    def _backed_up(self, tokens: Tokens, at_least: int) -> Prefix:
        """Drop the tokens that hold the last bytes, and leave those bytes to the model."""
        forced = b""
        while len(forced) < at_least and len(tokens) > 1 and tokens[-1] not in self.vocabulary.ends:
            forced = self.vocabulary.pieces[tokens[-1]] + forced
            tokens = tokens[:-1]
        return Prefix(tokens, forced)

    def _fitting(self, forced: bytes) -> NDArray[np.intp]:
        """The tokens that can come next when the text must go on with `forced`."""
        return np.array(
            [
                token
                for token, piece in enumerate(self.vocabulary.pieces)
                if piece
                and (piece.startswith(forced) or forced.startswith(piece))
                and token not in self.vocabulary.ends
            ]
        )


def _broken(word: str) -> str:
    return word[0] + _BREAK + word[1:]


def _blanks_at_end(text: str) -> int:
    return len(text) - len(text.rstrip())
