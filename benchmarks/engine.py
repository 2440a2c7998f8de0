"""The engine's own speed.

python -m benchmarks.engine decode [MODEL]   bare decoding; LLAMA_CPP_LIB_PATH picks a build
python -m benchmarks.engine search [MODEL]   a search, and where its time goes
python -m benchmarks.engine memory [MODEL]   one search of ten times the usual length
python -m benchmarks.engine busy [MODEL]     a search beside two busy processes
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import psutil

from lsr import Client, Target
from lsr.judge.judge import TestJudge
from lsr.model.local.cores import default_threads
from lsr.model.local.llama.model import BatchRow, LlamaModel
from lsr.model.store import files as store

MODEL = "smollm2-360m"
PROMPT_TOKENS = 192
STEPS = 30
STUB = 'def initials(name):\n    """Return the first letter of each word, in upper case."""\n'
# No body passes both, so every search runs for the whole time.
TESTS = """from m import initials
def test_two(): assert initials("ada lovelace") == "AL"
def test_impossible(): assert initials("ada lovelace") is None
"""
# Its bodies are longer, and the model does not find a right one.
HARD = f"{Path(__file__).parent.parent}/examples/textkit/durations.py::parse_duration"


@contextlib.contextmanager
def short_function() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "m.py").write_text(STUB)
        Path(name, "test_m.py").write_text(TESTS)
        yield f"{name}/m.py::initials"


def decode(name: str = MODEL) -> None:
    model = LlamaModel(store.locate(name), default_threads())

    def rate(entries: list[BatchRow]) -> float:
        began = time.perf_counter()
        model.decode(entries)
        return len(entries) / (time.perf_counter() - began)

    def prompt_rate() -> float:
        model.drop(0)
        return rate([BatchRow(100 + at, at, 0, wants_logits=False) for at in range(PROMPT_TOKENS)])

    print(f"a prompt: {max(prompt_rate() for _ in range(3)):.0f} tokens a second")
    for width in (1, 4, 8, 12, 16):
        sequences = range(1, width + 1)
        for sequence in sequences:
            model.drop(sequence)
            model.share(0, sequence, PROMPT_TOKENS)
        rates = []
        for at in range(PROMPT_TOKENS, PROMPT_TOKENS + STEPS):
            rates.append(rate([BatchRow(at + n, at, n, wants_logits=True) for n in sequences]))
        print(f"{width} at once: {statistics.harmonic_mean(rates):.0f}")


@contextlib.contextmanager
def timing(method: str) -> Iterator[list[float]]:
    """The seconds that each call of one of the judge's methods takes."""
    original = getattr(TestJudge, method)
    seconds = []

    def timed(*arguments: object, **keywords: object) -> object:
        began = time.perf_counter()
        try:
            return original(*arguments, **keywords)
        finally:
            seconds.append(time.perf_counter() - began)

    with mock.patch.object(TestJudge, method, timed):
        yield seconds


def profile(function: str, model: str, budget: float) -> None:
    target = Target.find(function, model=model, budget=budget, python=sys.executable)
    with Client(print) as client, timing("judge") as judging, timing("prune_reason") as checking:
        running = client.generate(target)
        me = psutil.Process()
        early_peak = 0
        late_peak = 0
        for end in running:
            rss = sum(each.memory_info().rss for each in (me, *me.children()))
            if end.seconds > budget / 10:
                late_peak = max(late_peak, rss)
            else:
                early_peak = max(early_peak, rss)
        local = client._resources.models.local
        assert local, "only a local model is profiled"
        decoding = local.call("decode_seconds")
    print(
        f"{running.name}: {end.tokens / end.seconds:.0f} tokens and "
        f"{end.candidates / end.seconds:.2f} distinct programs per second, "
        f"{decoding / end.seconds:.0%} of the time in llama_decode, "
        f"{sum(judging) / end.seconds:.0%} judging programs, "
        f"{sum(checking) / end.seconds:.0%} checking prefixes, "
        f"peak {early_peak / 2**20:.0f} MiB in the first tenth "
        f"and {late_peak / 2**20:.0f} MiB after"
    )


def search(model: str = MODEL) -> None:
    with short_function() as short:
        for function in (short, HARD):
            profile(function, model, 20)


def memory(model: str = MODEL) -> None:
    with short_function() as short:
        profile(short, model, 200)


def busy(model: str = MODEL) -> None:
    with contextlib.ExitStack() as stack:
        for _ in range(2):
            spinning = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(spinning)
            stack.callback(spinning.kill)
        words = [sys.executable, "-m", "lsr", "generate", HARD, "--json", "--budget=20"]
        words += ["--model", str(store.locate(model)), "--python", sys.executable]
        home = stack.enter_context(tempfile.TemporaryDirectory())
        for threads in (0, 1):
            Path(home, "config.toml").write_text(f"threads = {threads}")
            done = subprocess.run(words, capture_output=True, env=os.environ | {"LSR_HOME": home})
            answer = json.loads(done.stdout)
            print(f"threads={threads}: {answer['tokens'] / answer['seconds']:.0f} tokens a second")


if __name__ == "__main__":
    commands = {"decode": decode, "search": search, "memory": memory, "busy": busy}
    _, command, *arguments = sys.argv
    commands[command](*arguments)
