"""What one would write without LSR: sample from llama-server, and run pytest on each reply.

It has a prompt of its own, and uses nothing of LSR's.
"""

import ast
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

SLOTS = 4
_TEST_CHARACTERS = 1200
_TEST_SECONDS = 5
# What follows the function in a reply is of no use.
_STOPS = ["```", "\nif __name__", "\nprint(", "\nassert ", "\ndef test", "\nclass Test", "\n# "]


class Loop:
    """One function's search. The greedy reply goes first and alone, and then the slots sample."""

    def __init__(self, url: str, path: Path, name: str, seconds: float) -> None:
        self._url = url
        self._path = path
        self._began = time.monotonic()
        self._ends = self._began + seconds
        self._tested: set[str] = set()
        self._task, self._opening = _task_and_opening(path, name)
        self.code = ""
        self.seconds = seconds
        self.tokens = 0

    @property
    def candidates(self) -> int:
        return len(self._tested)

    @property
    def _is_over(self) -> bool:
        return bool(self.code) or time.monotonic() > self._ends

    def run(self) -> None:
        chat = {
            "messages": [{"role": "user", "content": self._task}],
            "chat_template_kwargs": {"enable_thinking": False},
        }
        prompt = httpx.post(f"{self._url}/apply-template", json=chat).json()["prompt"]
        prompt += f"```python\n{self._opening}"
        for seed in itertools.count(0, SLOTS):
            for reply in self._replies(prompt, seed):
                self._try(self._opening + reply)
            if self._is_over:
                return

    def _try(self, code: str) -> None:
        if self._is_over or code in self._tested:
            return
        self._tested.add(code)
        if self._passes(code) and not self._is_over:
            self.code = code
            self.seconds = time.monotonic() - self._began

    def _replies(self, prompt: str, seed: int) -> Iterator[str]:
        """Each as it ends. With a request for each slot, each slot would read the prompt."""
        request = {"prompt": prompt, "max_tokens": 1000, "stream": True, "stop": _STOPS}
        sampling = {"n": SLOTS, "seed": seed, "temperature": 0.8, "top_p": 0.95}
        request |= sampling if seed else {"temperature": 0}
        texts = [""] * SLOTS
        address = f"{self._url}/v1/completions"
        with httpx.stream("POST", address, json=request, timeout=600) as reply:
            events = (line for line in reply.iter_lines() if line.startswith("data: {"))
            for event in events:
                for choice in json.loads(event.removeprefix("data: "))["choices"]:
                    texts[choice["index"]] += choice["text"]
                    self.tokens += 1
                    if choice["finish_reason"]:
                        yield texts[choice["index"]]
                if self._is_over:
                    return

    def _passes(self, code: str) -> bool:
        """The reply goes at the end of the file, where it takes the stub's name."""
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copytree(self._path.parent, Path(folder) / "copy"))
            (copy / self._path.name).write_text(f"{self._path.read_text()}\n\n{code}\n")
            words = [sys.executable, "-m", "pytest", "-qx", "--tb=no"]
            try:
                done = subprocess.run(words, cwd=copy, capture_output=True, timeout=_TEST_SECONDS)
            except subprocess.TimeoutExpired:
                return False
        return done.returncode == 0


def _task_and_opening(path: Path, name: str) -> tuple[str, str]:
    """The docstring and some tests for the user's turn; the imports and signature for the reply."""
    tree = ast.parse(path.read_text())
    function = next(each for each in _functions(tree) if each.name == name)
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    tests = ""
    for test in _tests_of(path.parent, name):
        if len(tests) + len(test) < _TEST_CHARACTERS:
            tests += f"{test}\n"
    task = f"{ast.get_docstring(function)}\n\nWrite `{name}` in Python. It must pass:\n{tests}"
    signature = f"def {name}({ast.unparse(function.args)}):\n"
    return task, "".join(f"{ast.unparse(each)}\n" for each in imports) + signature


def _tests_of(folder: Path, name: str) -> list[str]:
    """Their statements, from both ends of the file in turn, since the errors tend to come last."""
    bodies = [
        "\n".join(map(ast.unparse, test.body))
        for file in sorted(folder.glob("*test*.py"))
        for test in _functions(ast.parse(file.read_text()))
    ]
    calling = [body for body in bodies if f"{name}(" in body]
    in_turn = itertools.chain(*zip(calling, reversed(calling), strict=True))
    return list(dict.fromkeys(in_turn))


def _functions(tree: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
