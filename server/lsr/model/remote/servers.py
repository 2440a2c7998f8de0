"""What differs between kinds of server: completions, the chat template and the tokenizer."""

import json
import threading
import urllib.parse
from collections.abc import Iterator
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.protocols import Chat
from lsr.model import templates
from lsr.model.remote.client import RemoteClient

Options = dict[str, Any]
_USUAL_SLOTS = 8
_LOADING_SECONDS = 60  # A server may unload an idle model, and load it to render a template.
# Code repeats its names, so a model's own penalties would steer it wrong.
_NO_PENALTIES = {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}


class OpenAiServer:
    """With the routes that llama-server and vLLM add, where it has them."""

    def __init__(self, client: RemoteClient, model: str, *, is_guess: bool) -> None:
        """`is_guess`: the server has several models, and the user has named none."""
        self.client = client
        self.model = model
        self.is_guess = is_guess

    def is_on_this_machine(self) -> bool:
        return self.client.is_local

    def slots(self) -> int:
        query = urllib.parse.urlencode({"model": self.model})
        return int(self.client.optional(f"/props?{query}").get("total_slots", _USUAL_SLOTS))

    def complete(self, prompt: str, options: Options, stop: threading.Event) -> Iterator[Any]:
        """Each streamed choice. None means that a retry has begun."""
        body = {"model": self.model, "prompt": prompt, **options, "stream": True}
        for line in self.client.lines("POST", "/v1/completions", body, stop):
            if line == "":
                yield None
            elif line.startswith('data: {"error"') and "Failed to parse input" in line:
                return  # llama-server's words for a model that has written broken UTF-8.
            elif line.startswith("data:"):
                data = line.removeprefix("data:").strip()
                if data.startswith("[DONE]"):
                    continue
                try:
                    yield from json.loads(data)["choices"]
                except (ValueError, KeyError, TypeError):
                    raise self.client.nonsense(line) from None

    def count(self, text: str) -> int:
        """Its tokens, or 0 if the server does not say."""
        return len(self._tokens({"content": text, "prompt": text}))

    def joins_line_ends(self) -> bool:
        """Whether a newline shares a token with the code before it, not the indentation after."""
        return 0 < self.count("else:") == self.count("else:\n")

    def in_template(self, chat: Chat) -> str:
        """The text before the answer, or "" if the server keeps its template to itself."""
        question = {
            "model": self.model,
            "messages": templates.answered(chat),
            "add_generation_prompt": False,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        text = self.client.optional("/apply-template", question, _LOADING_SECONDS).get("prompt")
        return templates.before_answer(str(text or self._rendered_by_vllm(question)))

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

    def _tokens(self, question: Options) -> list[int]:
        answer = self.client.optional("/tokenize", {"model": self.model, **question})
        return list(answer.get("tokens") or [])


class Ollama(OpenAiServer):
    """Its /v1/completions wraps the prompt as a chat turn, so its own routes are used."""

    def is_on_this_machine(self) -> bool:
        """It passes prompts for a cloud model on."""
        about = self.client.optional("/api/show", {"model": self.model})
        is_cloud = about.get("remote_host") or self.model.endswith((":cloud", "-cloud"))
        return self.client.is_local and not is_cloud

    def slots(self) -> int:
        return 1  # Unless OLLAMA_NUM_PARALLEL is set, which it does not tell.

    def complete(self, prompt: str, options: Options, stop: threading.Event) -> Iterator[Any]:
        for line in self.client.lines("POST", "/api/generate", self._raw(prompt, options), stop):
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

    def in_template(self, chat: Chat) -> str:
        question = {
            "model": self.model,
            "messages": templates.answered(chat),
            "think": False,
            "stream": False,
            "_debug_render_only": True,
            "options": {"num_predict": 1},  # For a release that does not know that switch.
        }
        answer = self.client.optional("/api/chat", question, _LOADING_SECONDS)
        debug_info = answer.get("_debug_info") or {}
        return templates.before_answer(str(debug_info.get("rendered_template")))

    def _raw(self, prompt: str, options: Options) -> Options:
        rivals = options.get("logprobs", 0)
        sampling = {key: options[key] for key in ("temperature", "top_p", "seed") if key in options}
        return {
            "model": self.model,
            "prompt": prompt,
            "raw": True,
            "logprobs": bool(rivals),
            "top_logprobs": rivals,
            "options": {**sampling, "num_predict": options["max_tokens"], **_NO_PENALTIES},
        }


def _as_choice(event: Any) -> Options:
    """In llama-server's layout."""
    positions = [{"top_logprobs": [], **each} for each in event.get("logprobs") or []]
    return {
        "text": event["response"],
        "logprobs": {"content": positions},
        "finish_reason": event.get("done_reason"),
    }


def connect(url: str, model: str) -> OpenAiServer:
    client = RemoteClient(url)
    choices = [model] if model else client.models()
    model = next(iter(choices), "")
    is_guess = len(choices) > 1
    if client.greeting() != "Ollama is running":
        return OpenAiServer(client, model, is_guess=is_guess)
    if not model:
        raise LsrError(f"The Ollama at {client.address} has no model", "get one with `ollama pull`")
    # `lsr model list` shows its models with this prefix.
    return Ollama(client, model.removeprefix("ollama:"), is_guess=is_guess)
