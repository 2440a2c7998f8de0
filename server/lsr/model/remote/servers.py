"""What differs between kinds of server: requests, the chat template and the tokenizer."""

import json
import threading
import urllib.parse
from collections.abc import Iterator
from typing import Any

from lsr.core.errors import ServerError
from lsr.core.protocols import Chat
from lsr.model import templates
from lsr.model.remote.client import RemoteClient

Options = dict[str, Any]
_USUAL_SLOTS = 8
# Code repeats its names, so a model's own penalties would steer it wrong.
_NO_PENALTIES = {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
# A draft model's tokens would come without probabilities.
_NO_DRAFTS = {"draft_num_predict": 0}


class OpenAiServer:
    """With the routes that llama-server and vLLM add, where it has them."""

    def __init__(self, client: RemoteClient, model: str, *, is_guess: bool) -> None:
        """`is_guess`: the server has several models, and the user has named none."""
        self.client = client
        self.model = model
        self.is_guess = is_guess
        self._penalties: Options = {}

    def turn_off_penalties(self) -> None:
        """llama-server and vLLM, which tokenize, ignore each other's fields. Others refuse them."""
        self._penalties = {**_NO_PENALTIES, "repetition_penalty": 1}

    def is_on_this_machine(self) -> bool:
        return self.client.is_local

    def slots(self) -> int:
        query = urllib.parse.urlencode({"model": self.model})
        return int(self.client.optional(f"/props?{query}").get("total_slots", _USUAL_SLOTS))

    def complete(self, prompt: str, options: Options, stop: threading.Event) -> Iterator[Any]:
        """Each streamed choice. None means that a retry has begun."""
        body = {"model": self.model, "prompt": prompt, **options, **self._penalties, "stream": True}
        return self.client.events("/v1/completions", body, stop)

    def chat(self, chat: Chat, options: Options, stop: threading.Event) -> Iterator[Any]:
        """As `complete`. The length of a reply, and whether to think, are left to the server."""
        body = {"model": self.model, "messages": chat, **options, "stream": True}
        return self.client.events("/v1/chat/completions", body, stop)

    def count(self, text: str) -> int:
        """Its tokens, or 0 if the server does not say."""
        return len(self._tokens_of(text))

    def joins_line_ends(self) -> bool:
        """Whether a newline shares a token with the code before it, not the indentation after."""
        return 0 < self.count("else:") == self.count("else:\n")

    def keeps_indentation_whole(self) -> bool:
        """As Gemma does. Most tokenizers give its last space to the word that follows."""
        indented = "if x:\n    "
        tokens = self._tokens_of(indented)
        return bool(tokens) and self._tokens_of(indented + "return")[:-1] == tokens

    def in_template(self, chat: Chat) -> str:
        """The text before the answer, or "" if the server keeps its template to itself."""
        answered = self._rendered(templates.answered(chat), opens_an_answer=False)
        if not answered:
            return ""
        return templates.before_answer(answered, self._rendered(chat, opens_an_answer=True))

    def _rendered(self, chat: Chat, *, opens_an_answer: bool) -> str:
        question = {
            "model": self.model,
            "messages": chat,
            "add_generation_prompt": opens_an_answer,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        text = self.client.optional("/apply-template", question).get("prompt")
        return str(text or self._rendered_by_vllm(question) or "")

    def _rendered_by_vllm(self, question: Options) -> object:
        """It applies its template only when it tokenizes a chat."""
        tokens = self._tokens(question)
        if not tokens:
            return ""
        opening = self._tokens({"prompt": ""})  # It will put these before the prompt again.
        if tokens[: len(opening)] == opening:
            tokens = tokens[len(opening) :]
        answer = self.client.optional("/detokenize", {"model": self.model, "tokens": tokens})
        return answer.get("prompt")

    def _tokens_of(self, text: str) -> list[int]:
        return self._tokens({"content": text, "prompt": text})

    def _tokens(self, question: Options) -> list[int]:
        answer = self.client.optional("/tokenize", {"model": self.model, **question})
        return list(answer.get("tokens") or [])


class Ollama(OpenAiServer):
    """Its /v1/completions wraps the prompt as a chat turn, so its own routes are used."""

    def is_on_this_machine(self) -> bool:
        """It passes prompts for a cloud model on."""
        is_cloud = self._about().get("remote_host") or self.model.endswith((":cloud", "-cloud"))
        return self.client.is_local and not is_cloud

    def slots(self) -> int:
        return 1  # Unless OLLAMA_NUM_PARALLEL is set, which it does not tell.

    def complete(self, prompt: str, options: Options, stop: threading.Event) -> Iterator[Any]:
        lines = self.client.lines("/api/generate", self._raw(prompt, options), stop)
        return self.client.ending_at_broken_text(self._choices_in(lines))

    def _choices_in(self, lines: Iterator[str]) -> Iterator[Any]:
        for line in lines:
            try:
                yield _as_choice(json.loads(line)) if line else None
            except (ValueError, KeyError, TypeError):
                raise self.client.nonsense(line) from None

    def count(self, text: str) -> int:
        return 0  # It counts a text only by reading it.

    def joins_line_ends(self) -> bool:
        def read(text: str) -> int:
            question = {**self._raw(text, {"max_tokens": 1}), "stream": False}
            return int(self.client.optional("/api/generate", question).get("prompt_eval_count", 0))

        return 0 < read("else:") == read("else:\n")

    def keeps_indentation_whole(self) -> bool:
        details = self._about().get("details") or {}
        return str(details.get("family")).startswith("gemma")

    def _about(self) -> Options:
        return self.client.optional("/api/show", {"model": self.model})

    def _rendered(self, chat: Chat, *, opens_an_answer: bool) -> str:
        """It opens an answer whenever the last turn is the user's."""
        question = {
            "model": self.model,
            "messages": chat,
            "think": False,
            "stream": False,
            "_debug_render_only": True,
            "options": {"num_predict": 1},  # For a release that does not know that switch.
        }
        answer = self.client.optional("/api/chat", question)
        debug_info = answer.get("_debug_info") or {}
        return str(debug_info.get("rendered_template") or "")

    def _raw(self, prompt: str, options: Options) -> Options:
        rivals = options.get("logprobs", 0)
        sampling = {key: options[key] for key in ("temperature", "top_p", "seed") if key in options}
        return {
            "model": self.model,
            "prompt": prompt,
            "raw": True,
            "logprobs": bool(rivals),
            "top_logprobs": rivals,
            "options": {
                **sampling,
                **_NO_DRAFTS,
                **_NO_PENALTIES,
                "num_predict": options["max_tokens"],
            },
        }


def _as_choice(event: Any) -> Options:
    """In llama-server's layout."""
    positions = [{"top_logprobs": [], **each} for each in event.get("logprobs") or []]
    return {
        "text": event["response"],
        "logprobs": {"content": positions},
        "finish_reason": event.get("done_reason"),
    }


def connect(client: RemoteClient, model: str, stop: threading.Event) -> OpenAiServer:
    choices = [model] if model else client.models(stop)
    model = next(iter(choices), "")
    is_guess = len(choices) > 1
    if client.greeting(stop) != "Ollama is running":
        return OpenAiServer(client, model, is_guess=is_guess)
    if not model:
        cause = f"The Ollama at {client.address} has no model"
        raise ServerError(cause, "get one with `ollama pull`")
    # `lsr model list` shows its models with this prefix.
    return Ollama(client, model.removeprefix("ollama:"), is_guess=is_guess)
