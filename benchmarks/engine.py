"""The engine's own speed, against the obvious alternatives. Needs llama-server on PATH.

python -m benchmarks.engine          programs per second, time share and memory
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

from lsr.actions.briefing import brief, tests_to_show
from lsr.actions.engines import Engines
from lsr.actions.generate import Generation
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.core.settings import Settings
from lsr.model import llama, prompts, store
from lsr.model.local_engine import default_threads
from lsr.model.process_engine import ProcessEngine
from lsr.source.lines import body_lines
from lsr.testing.judge import TestJudge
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

    def timed(judge: TestJudge, code: str) -> object:
        began = time.perf_counter()
        try:
            return original(judge, code)
        finally:
            seconds.append(time.perf_counter() - began)

    with mock.patch.object(TestJudge, method, timed):
        yield seconds


def search(job: Job, title: str, **changes: object) -> None:
    job = dataclasses.replace(job, settings=dataclasses.replace(job.settings, **changes))  # type: ignore[arg-type]
    with (
        contextlib.closing(Lab(print)) as lab,
        contextlib.closing(Engines(print)) as engines,
        timing("judge") as judging,
        timing("dooms") as checking,
    ):
        generation, peak, me = Generation(lab, engines), 0, psutil.Process()
        for end in generation.run(job):  # noqa: B007 - the last event is the result
            peak = max(peak, sum(each.memory_info().rss for each in (me, *me.children())))
        engine = engines.get(job.settings)
        decoding = engine.call("decode_seconds") if isinstance(engine, ProcessEngine) else 0
    assert generation.search
    finished = generation.search.root.visits
    print(
        f"{title}: {finished / end.seconds:.2f} programs per second "
        f"({end.candidates / end.seconds:.2f} distinct), "
        f"{decoding / end.seconds:.0%} of the time in llama_decode, "
        f"{sum(judging) / end.seconds:.0%} judging programs, "
        f"{sum(checking) / end.seconds:.0%} checking prefixes, peak {peak >> 20} MiB"
    )


def naive_loop(job: Job) -> None:
    with contextlib.closing(Lab(print)) as lab:
        index, function = lab.prepare(job).index, job.function()
        briefing = brief(job, function, index, tests_to_show(job, function, index, None))
    chat, answer = prompts.conversation(briefing, None)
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
        job.path.write_text(STUB + bodies[-1])
        command = [job.settings.python, "-m", "pytest", "-q", "--tb=no"]
        subprocess.run(command, cwd=job.root, capture_output=True, timeout=60)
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
        job = Job(root / "m.py", "initials", root, settings)
        search(job, f"lsr for {SECONDS / 10:g} s", budget=SECONDS / 10)
        search(job, f"lsr for {SECONDS} s")
        search(job, "best-of-n", strategy="best-of-n")
        with llama_server(
            store.locate(MODEL), "-np", "4", "-kvu", "-t", str(default_threads())
        ) as (url, _):
            search(job, "best-of-n on llama-server", strategy="best-of-n", remote_url=url)
        naive_loop(job)


if __name__ == "__main__":
    decode() if sys.argv[1:] == ["decode"] else compare()
