"""Each example over three seeds: python -m benchmarks.examples [MODEL [BUDGET]]"""

import contextlib
import sys
from pathlib import Path

from lsr.actions.engines import Engines
from lsr.actions.generate import Generation
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.core.protocols import Sampling
from lsr.core.settings import Settings
from lsr.source.function import Module
from lsr.testing.workspace import find_root

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def measure(job: Job, lab: Lab, engines: Engines, seed: int) -> list[str]:
    engines.get(job.settings).forget()
    events = list(Generation(lab, engines, sampling=Sampling(seed=seed)).run(job))
    first, end = next((each for each in events if each.program.body), events[-1]), events[-1]
    solved = "yes" if end.best and end.best.verdict.is_pass else "no"
    return [solved, f"{first.seconds:.1f}", f"{end.seconds:.1f}", str(end.candidates)]


def main(model: str = "smollm2-360m", budget: str = "60") -> None:
    settings = Settings(model=model, budget=float(budget), python=sys.executable)
    print("| function | solved | first line, s | end, s | candidates |\n" + "| --- " * 5 + "|")
    with contextlib.closing(Lab(print)) as lab, contextlib.closing(Engines(print)) as engines:
        for path in sorted(EXAMPLES.rglob("*.py")):
            for function in Module(path.read_text(), path.name).functions:
                if function.awaits_body:
                    job = Job(path, function.qualname, find_root(path), settings)
                    columns = zip(
                        *(measure(job, lab, engines, seed) for seed in range(3)), strict=True
                    )
                    print(
                        f"| `{function.qualname}` | {' | '.join(map(', '.join, columns))} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main(*sys.argv[1:])
