import json
import os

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
        **settings,
    ):
        model = {"bodies": bodies, "pause": pause, "endless": endless, "suggestion": suggestion}
        script = json.dumps({**model, "retests": retests})
        command = ["-m", "tests.lsp.toy_server", script] if bodies else ["-m", "lsr", "serve"]
        clients.append(Client(doubling.root))
        await clients[-1].start(command, streams, settings, parent or os.getpid(), encoding)
        return clients[-1]

    yield start
    for client in clients:
        if client.lsp._server.returncode is None:
            await client.lsp.shutdown_session()
        await client.lsp.stop()
