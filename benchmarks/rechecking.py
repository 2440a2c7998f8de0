"""Times a repeated `check` through `lsr mcp` against a new pytest, on real projects.

FOLDER is as for `benchmarks.differential`. Each FUNCTION is PROJECT/PATH::NAME within it.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import time
import tomllib
from collections.abc import Awaitable, Callable
from pathlib import Path

import mcp

import lsr
from benchmarks.differential import Project
from lsr.api.files import saved_function

_REPEATS = 5
_COLUMNS = [
    "function",
    "first check",
    "a body that fails",
    "a body that passes",
    "the same, saved in the file",
    "pytest on its tests",
    "pytest on all",
]


async def _seconds(work: Callable[[int], Awaitable[object]], repeats: int = _REPEATS) -> float:
    """The median. Each run is given its number, so that no two need be alike."""
    times = []
    for number in range(repeats):
        began = time.perf_counter()
        await work(number)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


async def _row(project: Project, name: str) -> list[float]:
    target = lsr.Target.find(f"{project.root}/{name}", python=project.python)
    body = saved_function(target).body
    original = target.path.read_bytes()
    words = ["-m", "lsr", "mcp", "--python", project.python]
    words += [f"--exclude={each}" for each in project.facts.get("exclude", [])]
    server = mcp.StdioServerParameters(
        command=sys.executable, args=words, cwd=project.root, env=dict(os.environ)
    )
    async with mcp.Client(server) as agent:

        async def check(body: str | None, expected: str) -> None:
            arguments = {"target": name, "body": body, "examples": False}
            result = (await agent.call_tool("check", arguments)).structured_content
            assert result and result["status"] == expected, result

        async def edit_and_check(number: int) -> None:
            target.path.write_bytes(original + f"\n_edit = {number}\n".encode())
            await check(None, "passed")

        try:
            row = [
                await _seconds(lambda _: check(None, "passed"), repeats=1),
                await _seconds(lambda n: check(f"raise ArithmeticError({n})", "failed")),
                await _seconds(lambda n: check(f"_edit = {n}\n{body}", "passed")),
                await _seconds(edit_and_check),
            ]
        finally:
            target.path.write_bytes(original)
    with lsr.Client() as client:
        tests = client.tests(target)

    async def pytest(*chosen: str) -> None:
        command = [project.python, *project.command, "-q", *chosen]
        subprocess.run(command, cwd=project.root, stdout=subprocess.DEVNULL, check=True)

    return [*row, await _seconds(lambda _: pytest(*tests)), await _seconds(lambda _: pytest())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("functions", nargs="+", metavar="FUNCTION")
    options = parser.parse_args()
    facts = tomllib.loads(Path(__file__).with_name("differential.toml").read_text("utf-8"))
    print("|", " | ".join(_COLUMNS), "|")
    for function in options.functions:
        folder, _, name = function.partition("/")
        project = Project(options.folder.resolve() / folder, facts[folder])
        row = asyncio.run(_row(project, name))
        print(f"| {function} |", " | ".join(f"{each:.2f}" for each in row), "|", flush=True)


if __name__ == "__main__":
    main()
