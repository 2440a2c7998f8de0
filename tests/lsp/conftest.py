import json

import pytest

from tests.lsp.client import Client


@pytest.fixture
async def connect(doubling):
    clients = []

    async def start(
        *bodies,
        streams=False,
        parent=None,
        encoding="utf-16",
        pause=0.01,
        endless=False,
        suggestion="",
        retests=True,
        hold_at="",
        answers=None,
        **settings,
    ):
        model = {"bodies": bodies, "pause": pause, "endless": endless, "suggestion": suggestion}
        script = json.dumps({**model, "retests": retests, "hold_at": hold_at, "answers": answers})
        command = ["-m", "tests.lsp.toy_server", script] if bodies else ["-m", "lsr", "serve"]
        client = Client(doubling.root)
        clients.append(client)
        await client.start(command, settings, streams=streams, parent=parent, encoding=encoding)
        return client

    yield start
    for client in clients:
        if client.lsp._server.returncode is None:
            await client.lsp.shutdown_session()
        await client.lsp.stop()
