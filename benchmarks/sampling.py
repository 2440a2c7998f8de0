"""What one would do without LSR: samples from llama-server, and a new pytest for each."""

import contextlib
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from lsr import Client, Program, Target
from lsr.api import Cancel, Clock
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
INDENT = "    "


def sample(url: str, prompt: str, seed: int, cancel: Cancel) -> str:
    """Seed 0 is greedy. The request ends with the body."""
    options = {"prompt": prompt, "max_tokens": 320, "stream": True, "seed": seed, "top_p": 0.95}
    options["temperature"] = 0.8 if seed else 0
    text = ""
    with httpx.stream("POST", f"{url}/v1/completions", json=options, timeout=60) as response:
        for line in response.iter_lines():
            if line.startswith("data: {"):
                (choice,) = json.loads(line.removeprefix("data: "))["choices"]
                text += choice["text"]
            _, is_whole = body_lines(below_the_first_line(text), INDENT)
            if is_whole or cancel.is_set():
                break
    lines, _ = body_lines(below_the_first_line(text), INDENT, ended=True)
    return reindent("".join(lines))


def below_the_first_line(text: str) -> str:
    _, _, rest = text.partition("\n")
    return rest


def passes(path: Path, function: Function, program: Program) -> bool:
    with tempfile.TemporaryDirectory() as name, contextlib.suppress(subprocess.TimeoutExpired):
        copy = Path(shutil.copytree(path.parent, Path(name) / "copy"))
        text, _ = module_with(function, program)
        (copy / path.name).write_text(text)
        words = [sys.executable, "-m", "pytest", "-qx", "--tb=no"]
        return not subprocess.run(words, cwd=copy, capture_output=True, timeout=5).returncode
    return False


def first_pass(url: str, template: str, path: Path, name: str, cap: float) -> Program | None:
    cancel = Cancel().or_after(cap, Clock())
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

    def try_seed(seed: int) -> None:
        body = sample(url, prompt, seed, cancel)
        if not body or cancel.is_set() or compile_error(function, body):
            return
        program = Program(body, missing_imports(function, body))
        if passes(path, function, program):
            found.append(program)
            cancel.set()

    def work(slot: int) -> None:
        # Slots do not share a prompt, so the greedy sample goes first and alone.
        if slot == 0:
            try:
                try_seed(0)
            finally:
                is_read.set()
        is_read.wait()
        while not cancel.is_set():
            try_seed(next(seeds))

    with ThreadPoolExecutor(SLOTS) as threads:
        list(threads.map(work, range(SLOTS)))
    return next(iter(found), None)


@contextlib.contextmanager
def sampling(model: str) -> Iterator[Callable[[Path, str, float], Program | None]]:
    file = files.locate(model)
    template = Vocabulary(file).template
    with llama_server(file, "-np", str(SLOTS), "-kvu", "-t", str(default_threads())) as (url, _):
        yield lambda path, name, cap: first_pass(url, template, path, name, cap)
