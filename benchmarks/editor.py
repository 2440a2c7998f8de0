"""Latencies as an editor sees them, through LSP. Needs llama-server on PATH."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks.engine import MODEL, STUB, TESTS
from lsr.model.local.cores import default_threads
from lsr.model.store import files as store
from tests.e2e.support import llama_server
from tests.lsp.client import Client

TOP = "import math\n\n\ndef describe(radius, height, items):\n    area = math.pi * radius**2\n"
STARTS = [
    "volume = area",
    "count = len",
    "largest = max",
    "if not",
    "for item",
    "return",
    "side = math",
    "diameter = 2",
    "items = sorted",
    "total = sum",
]
TYPED = [f"    {start}" for start in STARTS]


async def seconds_until(condition: Callable[[], object]) -> float:
    began = time.perf_counter()
    while not condition():
        await asyncio.sleep(0.002)
    return time.perf_counter() - began


def show(title: str, seconds: list[float]) -> None:
    print(f"{title}: median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s")


async def searches(client: Client) -> None:
    first_lines = []
    cancels = []
    for number in range(7):
        # A new docstring each time: a new prompt, a new tree, and tests to find again.
        client.edit(STUB.replace("Return", f"Step {number}. Return"))
        client.lsp.protocol.notify("lsr/cursor", {"uri": client.uri, "position": {"line": 1}})
        await asyncio.sleep(5 if number == 0 else 2)
        client.updates.clear()
        running = client.run()
        first_lines.append(await seconds_until(lambda: any(each.edits for each in client.updates)))
        await asyncio.sleep(0.3 + number * 0.17)
        client.lsp.protocol.notify("lsr/dismiss", {})
        cancels.append(await seconds_until(running.done))
    show("first ghost line", first_lines)
    show("cancel", cancels)


async def suggestions(client: Client, url: str) -> None:
    ours = []
    theirs = []
    for typed in ["    x", *TYPED]:  # The first one warms both caches.
        client.edit(TOP + typed)
        await asyncio.sleep(0.3)
        began = time.perf_counter()
        offered = await client.suggest(TOP.count("\n"), len(typed))
        seconds = time.perf_counter() - began
        body = {"prompt": TOP + typed, "max_tokens": 48, "temperature": 0, "stop": ["\n"]}
        response = httpx.post(f"{url}/v1/completions", json=body, timeout=60)
        # Lines of different lengths would not compare.
        (choice,) = response.json()["choices"]
        if typed in TYPED and offered == [choice["text"]]:
            ours.append(seconds)
            theirs.append(response.elapsed.total_seconds())
    show(f"a suggestion, where both give the same ({len(ours)} of {len(TYPED)})", ours)
    show("the same from llama-server", theirs)


async def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        (root / "m.py").write_text(STUB)
        (root / "test_m.py").write_text(TESTS)
        client = Client(root)
        settings = {"model": MODEL, "suggestionDeadline": 30}
        await client.start(["-m", "lsr", "serve"], settings, streams=True)
        await searches(client)
        threads = str(default_threads())
        with llama_server(store.locate(MODEL), "-np", "1", "-t", threads) as (url, _):
            await suggestions(client, url)
        await client.lsp.shutdown_session()


if __name__ == "__main__":
    asyncio.run(main())
