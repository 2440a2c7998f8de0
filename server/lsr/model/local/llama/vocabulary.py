"""A GGUF file's tokens and chat template."""

import ctypes
import os
from pathlib import Path
from typing import Any

import llama_cpp as lib

from lsr.core.errors import LsrError
from lsr.model.local.llama.library import last_error, recent_errors, start
from lsr.model.store.files import remedy_for_unloadable

# Arguments of llama.cpp's functions, which take no keywords.
_SPELLS_CONTROL_TOKENS = True
_ADDS_BOS = False


class Vocabulary:
    def __init__(self, path: Path, gpu_layers: int = 0, *, weights: bool = False) -> None:
        start()
        recent_errors.clear()
        options = lib.llama_model_default_params()
        options.n_gpu_layers = gpu_layers
        options.vocab_only = not weights
        # Given a GPU, llama.cpp starts it and sends it large batches, even with no layer on it.
        self._no_devices = (ctypes.c_void_p * 1)()
        if not gpu_layers:
            options.devices = ctypes.addressof(self._no_devices)
        self._model: Any = lib.llama_model_load_from_file(os.fsencode(path), options)
        if not self._model:
            raise LsrError(f"{path} cannot be loaded ({last_error()})", remedy_for_unloadable(path))
        self._vocab: Any = lib.llama_model_get_vocab(self._model)
        tokens = range(lib.llama_vocab_n_tokens(self._vocab))
        self.pieces = [self._piece(token) for token in tokens]
        self.ends = frozenset(filter(self._is_end, tokens))
        template = lib.llama_model_chat_template(self._model, None)
        self.template: str = template.decode() if template else ""
        self.bos: int = lib.llama_vocab_bos(self._vocab)
        self.eos: int = lib.llama_vocab_eos(self._vocab)
        self.adds_bos = bool(lib.llama_vocab_get_add_bos(self._vocab))
        getters = (lib.llama_vocab_fim_pre, lib.llama_vocab_fim_suf, lib.llama_vocab_fim_mid)
        fim = [getter(self._vocab) for getter in getters]
        # The three tokens for filling in the middle, if the model has them.
        self.fim: list[int] | None = fim if min(fim) >= 0 else None

    def _is_end(self, token: int) -> bool:
        """A control token ends the code too: it must never reach the user as text."""
        return bool(
            lib.llama_vocab_is_eog(self._vocab, token)
            or lib.llama_vocab_is_control(self._vocab, token)
        )

    def _piece(self, token: int, size: int = 64) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        length = lib.llama_token_to_piece(
            self._vocab, token, buffer, size, 0, _SPELLS_CONTROL_TOKENS
        )
        if length < 0:  # It is the size that the piece needs.
            return self._piece(token, -length)
        return buffer.raw[:length]

    def tokenize(self, text: str, *, special: bool = False) -> list[int]:
        data = text.encode(errors="replace")
        room = len(data) + 8
        buffer = (lib.llama_token * room)()
        count = lib.llama_tokenize(self._vocab, data, len(data), buffer, room, _ADDS_BOS, special)
        return list(buffer[:count])

    def close(self) -> None:
        lib.llama_model_free(self._model)
