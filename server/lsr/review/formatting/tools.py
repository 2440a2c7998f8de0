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

# For each tool, the files that may configure it, and a pattern that such a file must hold.
_SIGNS = {
    "ruff": {
        "pyproject.toml": rb"\[tool\.ruff[].]",
        "ruff.toml": b"",
        ".ruff.toml": b"",
        ".pre-commit-config.yaml": rb"\bid: *ruff",
    },
    "black": {
        "pyproject.toml": rb"\[tool\.black]",
        ".pre-commit-config.yaml": rb"\bid: *black",
    },
}
_SECONDS = 10
_LONGEST_COMPLAINT = 200


class Formatting:
    def __init__(self, root: Path, path: Path, python: Path, notify: Notify) -> None:
        self._path = path
        self._notify = notify
        top = outermost(root)
        folders = [folder for folder in path.parents if folder.is_relative_to(top)]
        configured = [tool for tool in _SIGNS if _is_configured(tool, folders)]
        # Beside black, ruff only lints.
        self._formats_with_black = "black" in configured
        self._programs: dict[str, str] = {}
        search_path = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
        for tool in configured:
            if program := shutil.which(tool, path=search_path):
                self._programs[tool] = program
            else:
                notify(f"The project uses {tool}, but it is not installed, so it is not applied.")

    @property
    def has_any(self) -> bool:
        """Whether some tool is configured and installed, and has not failed yet."""
        return bool(self._programs)

    def formatted(self, text: str) -> str:
        if self._formats_with_black:
            return self._run("black", ["--quiet"], text) or text
        return self._run("ruff", ["format"], text) or text

    def fixed(self, text: str) -> str:
        """With the linter's safe fixes."""
        return self._run("ruff", ["check", "--fix-only", "--no-unsafe-fixes"], text) or text

    def findings(self, text: str) -> Iterator[tuple[int, str]]:
        """The linter's messages, each with its line, from 1."""
        words = ["check", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json"]
        for each in json.loads(self._run("ruff", words, text) or "[]"):
            yield each["location"]["row"], f"ruff {each['code']}: {each['message'].rstrip('.')}."

    def _run(self, tool: str, words: list[str], text: str) -> str:
        """What it prints, or "" if it is missing or fails."""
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
            self._notify(f"{tool} failed, so it is not applied: {_complaint(error)}")
            del self._programs[tool]
            return ""
        return done.stdout


def _complaint(error: Exception) -> str:
    said = getattr(error, "stderr", None) or str(error)
    last_line = said.strip().splitlines()[-1]
    return last_line.strip()[:_LONGEST_COMPLAINT]


def _is_configured(tool: str, folders: list[Path]) -> bool:
    for folder in folders:
        for name, sign in _SIGNS[tool].items():
            path = folder / name
            if os.access(path, os.R_OK) and re.search(sign, path.read_bytes()):
                return True
    return False
