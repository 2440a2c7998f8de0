"""Tells a user how a model does on this machine, by having it write three small functions."""

import contextlib
import dataclasses
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from lsr.core.cancel import NEVER, Cancel
from lsr.core.settings import Settings
from lsr.model.holder import ModelHolder
from lsr.session.control import RunOptions
from lsr.session.resources import Resources
from lsr.session.run import Run
from lsr.session.session import Session
from lsr.session.target import Target
from lsr.setup.speed import SLOW_TOKENS_PER_SECOND, tokens_per_second

_SECONDS_EACH = 10.0
_ENGINE = ("model", "backend", "gpu_layers", "threads", "batch", "remote_url", "remote_model")
# Their tests are doctests, so that LSR's own Python can run them.
_EXERCISES = {
    "clamp(value, low, high)": """Return the value, limited to the range from low to high.

    >>> clamp(5, 0, 3), clamp(-1, 0, 3), clamp(2, 0, 3)
    (3, 0, 2)
    """,
    "initials(name)": """Return the first letter of each word, in capitals.

    >>> initials("ada lovelace"), initials("Alan M Turing")
    ('AL', 'AMT')
    """,
    "without_repeats(items)": """Return a list of the items, each once, in their first order.

    >>> without_repeats([3, 1, 3, 2, 1]), without_repeats([])
    ([3, 1, 2], [])
    """,
}


def try_model(settings: Settings, say: Callable[[str], object], cancel: Cancel = NEVER) -> str:
    """The model that a search with these settings would use: a file, or a server's."""
    engine = {name: getattr(settings, name) for name in _ENGINE}
    chosen = Settings(budget=_SECONDS_EACH, python=sys.executable, **engine)
    patient = dataclasses.replace(chosen, budget=settings.budget)
    seconds = []
    # The sandbox ends first: Windows removes no folder in which a process works.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        contextlib.closing(Resources(lambda _: None)) as resources,
    ):
        models = resources.models
        model = models.get(patient, cancel)  # A server gets the user's own budget to load.
        say("Trying the model on three small functions.")
        speed = tokens_per_second(model, cancel)
        # A chat has prose, and maybe a thought, around the code.
        chosen = patient if model.only_chats else chosen
        for signature, docstring in _EXERCISES.items():
            target = _write_exercise(Path(folder).resolve(), signature, docstring, chosen)
            result = Run(Session(resources, target, "generate"), RunOptions(), cancel).wait()
            cancel.raise_if_set()
            if result.status == "passed":
                seconds.append(result.progress.seconds)
        return " ".join([*models.notices, *_report(_device_of(models), speed, seconds)])


def _write_exercise(folder: Path, signature: str, docstring: str, settings: Settings) -> Target:
    path = folder / "exercise.py"
    stub = f'def {signature}:\n    """{docstring}"""\n    raise NotImplementedError\n'
    path.write_text(stub, encoding="utf-8")
    name, _, _ = signature.partition("(")
    return Target(path, name, folder, settings)


def _device_of(models: ModelHolder) -> str:
    if models.local is None:
        return "server"
    return "GPU" if models.local.plan.layers else "CPU"


def _report(device: str, speed: float, seconds: list[float]) -> list[str]:
    """`seconds` has the time that each passing function took."""
    mean = f", in {statistics.mean(seconds):.0f} s each" if seconds else ""
    sentences = [
        f"On this {device} it writes {speed:.0f} tokens a second, and passed the tests of "
        f"{len(seconds)} of {len(_EXERCISES)} small functions{mean}."
    ]
    if speed < SLOW_TOKENS_PER_SECOND:
        sentences.append("That allows few candidates, so choose a smaller model or raise `budget`.")
        if device == "GPU":
            sentences.append(
                "The CPU may be faster than a weak GPU: set `backend` to cpu to compare."
            )
    elif len(seconds) < 2:
        sentences.append("A larger model, or one made for code, should do better.")
    return sentences
