"""Let the real model write an example function in a scratch copy, then run plain pytest on it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lsr.model.store import files as store
from lsr.model.store.catalogue import CATALOGUE
from lsr.setup.models import recommended_here

FALLBACK_MODEL = "smollm2-360m"
EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "shop"


def run(*words: str, folder: Path | None = None) -> bool:
    print("$", *words, flush=True)
    return subprocess.run([sys.executable, "-m", *words], cwd=folder).returncode == 0


def choose_model() -> str:
    best = recommended_here("auto")
    for name in (best, FALLBACK_MODEL):
        if store.stored(name):
            return name
    print(f"{best} suits this machine, and takes {CATALOGUE[best].download_gigabytes} GB.")
    if run("lsr", "model", "pull", best, "--no-test"):
        return best
    print(f"{best} cannot be downloaded here, so the demo uses {FALLBACK_MODEL}.")
    if not run("lsr", "model", "pull", FALLBACK_MODEL, "--no-test"):
        sys.exit("The demo needs a model; docs/install.md says how to bring one in by hand.")
    return FALLBACK_MODEL


def main() -> int:
    options = ["--model", choose_model(), "--python", sys.executable, "--write"]
    with tempfile.TemporaryDirectory(prefix="lsr-demo-") as scratch:
        shop = Path(shutil.copytree(EXAMPLE, Path(scratch) / "shop"))
        if not run("lsr", "generate", "shop/cart.py::Cart.total", *options, folder=shop):
            return 1
        passes = run("pytest", "-q", "-pno:asyncio", "tests/test_cart.py", folder=shop)
        return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())
