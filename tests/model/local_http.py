import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# An answer that closes the connection without a word.
HANG_UP = object()


@contextlib.contextmanager
def serving(answer):
    """A server on loopback. `answer(request)` gives (status, headers, body); yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            response = answer(self)
            if response is HANG_UP:
                return
            status, headers, body = response
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(b"" if self.command == "HEAD" else body)

        do_POST = do_GET
        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with running(Handler) as url:
        yield url


@contextlib.contextmanager
def running(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()  # On a closed socket, it would spin for ever.
