"""Tells a user how a model does on this machine, by having it write three small functions."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from lsr.api.client import Client
from lsr.api.doctor import SLOW_TOKENS_PER_SECOND, tokens_per_second
from lsr.api.target import Target
from lsr.core.errors import Stopped
from lsr.core.protocols import ShouldStop
from lsr.core.settings import Settings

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


def try_model(
    settings: Settings, say: Callable[[str], object], should_stop: ShouldStop = lambda: False
) -> str:
    """The model that a search with these settings would use: a file, or a server's."""
    engine = {name: getattr(settings, name) for name in _ENGINE}
    chosen = Settings(budget=_SECONDS_EACH, python=sys.executable, **engine)
    seconds = []
    # The client ends first: Windows removes no folder in which a process works.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Client() as client:
        models = client.resources.models
        model = models.get(chosen, should_stop)
        say("Trying the model on three small functions.")
        speed = tokens_per_second(model)
        for signature, docstring in _EXERCISES.items():
            path, name = Path(folder).resolve() / "exercise.py", signature.partition("(")[0]
            stub = f'def {signature}:\n    """{docstring}"""\n    raise NotImplementedError\n'
            path.write_text(stub, encoding="utf-8")
            search = client.generate(Target(path, name, path.parent, chosen))
            for _ in search:
                if should_stop():
                    search.cancel()
            if should_stop():
                raise Stopped
            result = search.wait()
            seconds += [result.progress.seconds] if result.status == "passed" else []
        device = ("GPU" if models.local.plan.layers else "CPU") if models.local else "server"
        notices = list(models.notices)
    mean = f", in {sum(seconds) / len(seconds):.0f} s each" if seconds else ""
    words = [
        f"On this {device} it writes {speed:.0f} tokens a second, and passed the tests of "
        f"{len(seconds)} of {len(_EXERCISES)} small functions{mean}."
    ]
    if speed < SLOW_TOKENS_PER_SECOND:
        words.append("That allows few candidates, so choose a smaller model or raise `budget`.")
        if device == "GPU":
            words.append("The CPU may be faster than a weak GPU: set `backend` to cpu to compare.")
    elif len(seconds) < 2:
        words.append("A larger model, or one made for code, should do better.")
    return " ".join([*notices, *words])
