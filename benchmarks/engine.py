"""The engine's own speed, against the obvious alternatives. Needs llama-server on PATH.

python -m benchmarks.engine          programs per second, time share and memory
python -m benchmarks.engine memory   one search of ten times the usual length
python -m benchmarks.engine decode   bare decoding; set LLAMA_CPP_LIB_PATH to compare builds
"""

import contextlib
import dataclasses
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import psutil
from llama_cpp import Llama

from lsr import Client, Settings, Target
from lsr.api.preparing import guessed_context
from lsr.api.target import function_of
from lsr.judge.judge import TestJudge
from lsr.model import prompts
from lsr.model.local import llama
from lsr.model.local.engine import default_threads
from lsr.model.store import files as store
from lsr.source.lines import body_lines
from tests.e2e.support import llama_server

MODEL, SECONDS = "smollm2-360m", 30
STUB = 'def initials(name):\n    """Return the first letter of each word, in upper case."""\n'
# No body passes both, so every method runs for the whole time.
TESTS = """from m import initials
def test_two(): assert initials("ada lovelace") == "AL"
def test_impossible(): assert initials("ada lovelace") is None
"""


def decode() -> None:
    model = llama.Model(store.locate(MODEL), default_threads())
    model.decode([llama.Entry(100 + at, at, 0, False) for at in range(128)])
    for width in (1, 4):
        rates, sequences = [], range(1, width + 1)
        for _ in range(3):
            for sequence in sequences:
                model.share(0, sequence, 128)
            began = time.perf_counter()
            for at in range(128, 148):
                model.decode([llama.Entry(at + each, at, each, True) for each in sequences])
            rates.append(20 * width / (time.perf_counter() - began))
            for sequence in sequences:
                model.drop(sequence)
        print(f"{width} at once: {sorted(rates)[1]:.1f} tokens per second")


@contextlib.contextmanager
def timing(method: str) -> Iterator[list[float]]:
    """The seconds that each call of one of the judge's methods takes."""
    original, seconds = getattr(TestJudge, method), []

    def timed(*arguments: object) -> object:
        began = time.perf_counter()
        try:
            return original(*arguments)
        finally:
            seconds.append(time.perf_counter() - began)

    with mock.patch.object(TestJudge, method, timed):
        yield seconds


def search(target: Target, title: str, **changes: object) -> None:
    target = dataclasses.replace(target, settings=dataclasses.replace(target.settings, **changes))  # type: ignore[arg-type]
    with (
        Client(print) as client,
        timing("judge") as judging,
        timing("prune_reason") as checking,
    ):
        running, me, peaks = client.generate(target), psutil.Process(), [0, 0]
        for end in running:
            tenth = end.seconds > target.settings.budget / 10
            rss = sum(each.memory_info().rss for each in (me, *me.children()))
            peaks[tenth] = max(peaks[tenth], rss)
        local = client.resources.models.local
        decoding = local.call("decode_seconds") if local else 0
    print(
        f"{title}: {end.candidates / end.seconds:.2f} distinct programs per second, "
        f"{decoding / end.seconds:.0%} of the time in llama_decode, "
        f"{sum(judging) / end.seconds:.0%} judging programs, "
        f"{sum(checking) / end.seconds:.0%} checking prefixes, "
        f"peak {peaks[0] / 2**20:.1f} MiB in the first tenth and {peaks[1] / 2**20:.1f} MiB after, "
        f"{end.tokens} tokens"
    )


def naive_loop(target: Target) -> None:
    index = Client().resources.index(target.root, target.path)
    chat, answer = prompts.conversation(
        guessed_context(target, function_of(target, {}), index), None
    )
    template = llama.Vocabulary(store.locate(MODEL)).template
    prompt = prompts.render(template, chat, "", "") + answer.rstrip()
    threads = default_threads()
    model = Llama(str(store.locate(MODEL)), n_ctx=2048, n_threads=threads, verbose=False)
    began, bodies = time.perf_counter(), []
    while time.perf_counter() - began < SECONDS:
        text = ""
        for chunk in model.create_completion(prompt, max_tokens=320, stream=True):
            text += chunk["choices"][0]["text"]  # type: ignore[index]
            if body_lines(text.partition("\n")[2], "    ")[1]:
                break
        bodies.append("".join(body_lines(text.partition("\n")[2], "    ", ended=True)[0]))
        target.path.write_text(STUB + bodies[-1])
        command = [target.settings.python, "-m", "pytest", "-q", "--tb=no"]
        subprocess.run(command, cwd=target.root, capture_output=True, timeout=60)
    seconds = time.perf_counter() - began
    print(
        f"create_completion and a new pytest: {len(bodies) / seconds:.2f} programs per second "
        f"({len(set(bodies)) / seconds:.2f} distinct)"
    )


def compare() -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        (root / "m.py").write_text(STUB)
        (root / "test_m.py").write_text(TESTS)
        settings = Settings(model=MODEL, budget=SECONDS, python=sys.executable)
        target = Target(root / "m.py", "initials", root, settings)
        if sys.argv[1:] == ["memory"]:
            search(target, "lsr for ten times 20 s", budget=200)
            return
        search(target, "lsr")
        search(target, "best-of-n", strategy="best-of-n")
        with llama_server(
            store.locate(MODEL), "-np", "4", "-kvu", "-t", str(default_threads())
        ) as (url, _):
            for strategy in ("lsr", "best-of-n"):
                search(target, f"{strategy} on llama-server", strategy=strategy, remote_url=url)
        naive_loop(target)


if __name__ == "__main__":
    decode() if sys.argv[1:] == ["decode"] else compare()
