"""The formatter and the linter that a project has configured, run on a text, not its files."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lsr.core.protocols import Notify
from lsr.workspace.roots import outermost

# For each tool: files that speak of it, and what they must hold.
_SIGNS = {
    "ruff": {"pyproject.toml": rb"\[tool\.ruff[].]", "ruff.toml": b"", ".ruff.toml": b""},
    "black": {"pyproject.toml": rb"\[tool\.black]"},
}
_HOOKS = ".pre-commit-config.yaml"
_SECONDS = 10


class Formatting:
    def __init__(self, root: Path, path: Path, python: Path, notify: Notify) -> None:
        self._path = path
        self._notify = notify
        top = outermost(root)
        folders = [folder for folder in path.parents if folder.is_relative_to(top)]
        places = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
        self._programs: dict[str, str] = {}
        for tool in (tool for tool in _SIGNS if any(_is_configured(tool, f) for f in folders)):
            if program := shutil.which(tool, path=places):
                self._programs[tool] = program
            else:
                notify(f"The project uses {tool}, but it is not installed, so it is not applied.")
        # Beside black, ruff only lints.
        self._is_black = any(_is_configured("black", folder) for folder in folders)

    def __bool__(self) -> bool:
        return bool(self._programs)

    def formatted(self, text: str) -> str:
        if self._is_black:
            return self._run("black", ["--quiet"], text) or text
        return self._run("ruff", ["format"], text) or text

    def fixed(self, text: str) -> str:
        """With the linter's safe fixes."""
        return self._run("ruff", ["check", "--fix-only", "--no-unsafe-fixes"], text) or text

    def findings(self, text: str) -> Iterator[tuple[int, str]]:
        """The linter's, each with its line, from 1."""
        words = ["check", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json"]
        for each in json.loads(self._run("ruff", words, text) or "[]"):
            yield each["location"]["row"], f"ruff {each['code']}: {each['message'].rstrip('.')}."

    def _run(self, tool: str, words: list[str], text: str) -> str:
        if tool not in self._programs:
            return ""
        more = ["--no-cache", "--force-exclude"] if tool == "ruff" else []
        command = [self._programs[tool], *words, *more, f"--stdin-filename={self._path}", "-"]
        try:
            done = subprocess.run(
                command,
                input=text,
                cwd=self._path.parent,
                capture_output=True,
                encoding="utf-8",
                timeout=_SECONDS,
                check=True,
            )
        except (OSError, UnicodeError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or str(error)).strip().splitlines()[-1]
            self._notify(f"{tool} failed, so it is not applied: {said.strip()[:200]}")
            del self._programs[tool]
            return ""
        return done.stdout


def _is_configured(tool: str, folder: Path) -> bool:
    signs = {**_SIGNS[tool], _HOOKS: rb"\bid: *" + tool.encode()}
    paths = {folder / name: sign for name, sign in signs.items()}
    return any(os.access(p, os.R_OK) and re.search(s, p.read_bytes()) for p, s in paths.items())
