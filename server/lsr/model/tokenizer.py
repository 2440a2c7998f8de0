"""Turning prompts into tokens so that the model can go on from any point."""

import functools
import re

import numpy as np
from numpy.typing import NDArray

from lsr.model import prompts
from lsr.model.kv_cache import Tokens
from lsr.model.llama import Vocabulary

_BREAK = "\ue000"  # A private-use character: the text is tokenized in separate runs around it.


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        controls = [vocabulary.pieces[token].decode(errors="ignore") for token in vocabulary.ends]
        self._control = re.compile("|".join(re.escape(each) for each in controls if each) or "(?!)")
        self.fitting = functools.lru_cache(maxsize=64)(self._fitting)

    def chat(self, chat: prompts.Chat, answer: str) -> Tokens:
        """The template's control tokens count; the same words in the user's text do not."""
        vocabulary = self.vocabulary
        turns = [{**turn, "content": self._defused(turn["content"])} for turn in chat]
        bos, eos = (
            vocabulary.pieces[t].decode() if t >= 0 else ""
            for t in (vocabulary.bos, vocabulary.eos)
        )
        text = prompts.render(vocabulary.template, turns, bos, eos) + self._defused(answer)
        tokens = [t for run in text.split(_BREAK) for t in vocabulary.tokenize(run, special=True)]
        return self.opened(tokens)

    def opened(self, tokens: list[int]) -> Tokens:
        needs_bos = self.vocabulary.adds_bos and tokens[:1] != [self.vocabulary.bos]
        return (self.vocabulary.bos, *tokens) if needs_bos else tuple(tokens)

    def _defused(self, text: str) -> str:
        return self._control.sub(lambda match: match[0][0] + _BREAK + match[0][1:], text)

    def back_up(self, tokens: Tokens, at_least: int) -> tuple[Tokens, bytes]:
        """Drop the tokens that hold the last bytes, and return those bytes for the model to write.

        Line ends fall inside tokens, so a prompt that simply stopped after its newline would
        end in a way that the model has never seen.
        """
        owed = b""
        while len(owed) < at_least and len(tokens) > 1 and tokens[-1] not in self.vocabulary.ends:
            tokens, owed = tokens[:-1], self.vocabulary.pieces[tokens[-1]] + owed
        return tokens, owed

    def _fitting(self, owed: bytes) -> NDArray[np.intp]:
        """The tokens that can come next when the text must go on with `owed`."""
        return np.array(
            [
                token
                for token, piece in enumerate(self.vocabulary.pieces)
                if piece
                and (piece.startswith(owed) or owed.startswith(piece))
                and token not in self.vocabulary.ends
            ]
        )
