"""What one would do without LSR: samples from llama-server, and a new pytest for each."""

import contextlib
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from lsr import Client, Program, Target
from lsr.model import templates
from lsr.model.local.cores import default_threads
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.store import files
from lsr.prompt.gathering import context_by_reading
from lsr.session.target import function_of
from lsr.source.edit import compile_error, module_with
from lsr.source.function import Function
from lsr.source.imports import missing_imports
from lsr.source.lines import body_lines, reindent
from tests.e2e.support import llama_server

SLOTS = 4


def sample(url: str, prompt: str, seed: int, should_stop: Callable[[], bool]) -> str:
    """Seed 0 is greedy. The request ends with the body."""
    options = {"prompt": prompt, "max_tokens": 320, "stream": True, "seed": seed, "top_p": 0.95}
    options["temperature"] = 0.8 if seed else 0
    text = ""
    with httpx.stream("POST", f"{url}/v1/completions", json=options, timeout=60) as response:
        for line in response.iter_lines():
            if line.startswith("data: {"):
                text += json.loads(line[6:])["choices"][0]["text"]
            if should_stop() or body_lines(text.partition("\n")[2], "    ")[1]:
                break
    return reindent("".join(body_lines(text.partition("\n")[2], "    ", ended=True)[0]))


def passes(path: Path, function: Function, program: Program) -> bool:
    with tempfile.TemporaryDirectory() as name, contextlib.suppress(subprocess.TimeoutExpired):
        copy = Path(shutil.copytree(path.parent, Path(name) / "copy"))
        (copy / path.name).write_text(module_with(function, program)[0])
        words = [sys.executable, "-m", "pytest", "-qx", "--tb=no"]
        return not subprocess.run(words, cwd=copy, capture_output=True, timeout=5).returncode
    return False


def first_pass(url: str, template: str, path: Path, name: str, cap: float) -> Program | None:
    ends = time.monotonic() + cap
    target = Target.find(f"{path}::{name}")
    function = function_of(target, {})
    with Client() as client:
        context = context_by_reading(
            client._resources.index(target.root, path),
            target.path,
            function,
            target.settings.prompt_tokens,
        )
    chat, answer = context.conversation(None)
    prompt = templates.render(template, chat, "", "") + answer.rstrip()
    seeds = itertools.count(1)
    found = list[Program]()
    is_read = threading.Event()

    def is_over() -> bool:
        return bool(found) or time.monotonic() > ends

    def work(slot: int) -> None:
        # Slots do not share a prompt, so the greedy sample goes first and alone.
        seed = 0 if slot == 0 else is_read.wait() and next(seeds)
        while not is_over():
            body = sample(url, prompt, seed, is_over)
            if body and not is_over() and not compile_error(function, body):
                program = Program(body, missing_imports(function, body))
                found.extend([program] if passes(path, function, program) else [])
            is_read.set()
            seed = next(seeds)
        is_read.set()

    with ThreadPoolExecutor(SLOTS) as threads:
        list(threads.map(work, range(SLOTS)))
    return next(iter(found), None)


@contextlib.contextmanager
def sampling(model: str) -> Iterator[Callable[[Path, str, float], Program | None]]:
    file = files.locate(model)
    template = Vocabulary(file).template
    with llama_server(file, "-np", str(SLOTS), "-kvu", "-t", str(default_threads())) as (url, _):
        yield lambda path, name, cap: first_pass(url, template, path, name, cap)
