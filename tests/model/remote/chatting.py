"""A server that only chats."""

import contextlib
import json
import re
from http.server import BaseHTTPRequestHandler

import httpx

from tests.model.local_http import running, serving


def events(*choices):
    lines = [json.dumps({"choices": [choice]}) for choice in choices]
    return "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"]).encode()


def streamed(text, thought="", finish="stop"):
    deltas = [{"reasoning_content": word} for word in thought.split()]
    deltas += [{"content": piece} for piece in re.findall(r"\s+|\S+", text)]
    choices = [{"delta": delta} for delta in deltas]
    return 200, {}, events(*choices, {"delta": {}, "finish_reason": finish})


@contextlib.contextmanager
def chat_server(reply):
    """`reply(request)` gives a text or a whole response. Yields the URL, and the requests."""
    requests = []

    def answer(request):
        if request.path == "/v1/models":
            return 200, {}, b'{"data": [{"id": "m"}]}'
        if request.path != "/v1/chat/completions":
            return 404, {}, b""
        requests.append(json.loads(request.body))
        said = reply(requests[-1])
        return streamed(said) if isinstance(said, str) else said

    with serving(answer) as url:
        yield url, requests


@contextlib.contextmanager
def only_the_chat_of(url):
    """A gateway in front of a real server. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in ("/v1/models", "/v1/chat/completions"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            options = {"content": body, "timeout": None, "trust_env": False}
            with (
                contextlib.suppress(OSError, httpx.HTTPError),  # Either side may hang up.
                httpx.stream(self.command, url + self.path, **options) as response,
            ):
                self.send_response(response.status_code)
                self.end_headers()
                for chunk in response.iter_bytes():
                    self.wfile.write(chunk)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with running(Handler) as address:
        yield address
