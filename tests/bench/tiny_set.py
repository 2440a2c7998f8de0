import gzip
import json

from lsr.bench.results import read_runs
from lsr.cli.main import main


def write_tasks(folder, solution="SECRET"):
    """Four tasks in MBPP+'s format, whose hidden test tells adding two from doubling."""
    rows = [
        {
            "task_id": number,
            "prompt": "Double x.",
            "code": f"def f(x):\n  return {solution}",
            "test_imports": [],
            "test_list": ["assert f(2) == 4"],
            "test": "assert f(77) == 154",
        }
        for number in range(4)
    ]
    (folder / "MbppPlus-OriginFmt.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, rows)).encode())
    )
    return folder


def bench(data, out, *words):
    command = ["bench", "run", "--data", str(data), "--sets", "mbpp", "--out", str(data / out)]
    assert main([*command, *words]) == 0
    return read_runs([data / out])
