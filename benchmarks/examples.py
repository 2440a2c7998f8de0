"""Each example over three seeds: python -m benchmarks.examples [MODEL [BUDGET]]"""

import sys
from pathlib import Path

from lsr import Target
from lsr.api.editing import Module
from lsr.api.measuring import MeasuringClient, Parameters

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def measure(client: MeasuringClient, target: Target, seed: int) -> list[str]:
    events = list(client.cold_search(target, Parameters(), seed))
    first, end = next((each for each in events if each.program.body), events[-1]), events[-1]
    solved = "yes" if end.verified else "no"
    return [solved, f"{first.seconds:.1f}", f"{end.seconds:.1f}", str(end.candidates)]


def main(model: str = "smollm2-360m", budget: str = "60") -> None:
    settings = {"model": model, "budget": float(budget), "python": sys.executable}
    print("| function | solved | first line, s | end, s | candidates |\n" + "| --- " * 5 + "|")
    with MeasuringClient(print) as client:
        for path in sorted(EXAMPLES.rglob("*.py")):
            for function in Module(path.read_text(), path.name).functions:
                if function.awaits_body:
                    target = Target.find(f"{path}::{function.qualname}", **settings)
                    columns = zip(
                        *(measure(client, target, seed) for seed in range(3)), strict=True
                    )
                    print(
                        f"| `{function.qualname}` | {' | '.join(map(', '.join, columns))} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main(*sys.argv[1:])
