"""`lsr model pull`, `list`, `test` and `remove`."""

import argparse
import json

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from lsr.api import LsrError
from lsr.api.setup import (
    ModelEntry,
    is_on_disk,
    list_models,
    pull_model,
    remove_model,
    try_model,
    user_config_file,
)
from lsr.cli.options import settings_from
from lsr.cli.terminal import say

_LEAST_NAME_WIDTH = 20


def run(options: argparse.Namespace) -> int:
    actions = {"pull": _pull, "list": _list, "test": _test, "remove": _remove}
    actions[options.action](options)
    return 0


def _pull(options: argparse.Namespace) -> None:
    present = settings_from(options, None)
    settings = present.with_local_model(options.name)
    is_new = not is_on_disk(settings.model)
    _download(settings.model)
    if settings.model != present.model:
        say(f"To use it, pass `--model {settings.model}`, or set `model` in {user_config_file()}.")
    if not is_new or options.no_test:
        return
    try:
        say(try_model(settings, say))
    except LsrError as error:  # The download itself has worked.
        say(f"The model could not be tried: {error}")


def _download(name: str) -> None:
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    with bar:
        task = bar.add_task(f"Asking the hub for {name}", total=None)

        def show(what: str, done: int, size: int) -> None:
            bar.update(task, description=what, completed=done, total=size or None)

        path = pull_model(name, show)
    print(f"{name} is ready: {path}")


def _list(options: argparse.Namespace) -> None:
    models = list_models(settings_from(options, None).backend)
    if options.json:
        print(json.dumps({"models": models}))
        return
    width = max(_LEAST_NAME_WIDTH, *(len(entry["name"]) for entry in models))
    for entry in models:
        print(f"{entry['name']:<{width}} {entry['gigabytes']:>4.1f} GB  {_about(entry)}".rstrip())


def _about(entry: ModelEntry) -> str:
    if entry["heldBy"]:
        return f"in {entry['heldBy']}"
    if entry["damaged"]:
        return "cut short, so pull it again"
    notes = [note for note in ("downloaded", "default", "recommended") if entry.get(note)]
    return f"{entry['licence']:<11} {', '.join(notes)}"


def _test(options: argparse.Namespace) -> None:
    settings = settings_from(options, None)
    if options.name:
        settings = settings.with_local_model(options.name)
    print(try_model(settings, say))


def _remove(options: argparse.Namespace) -> None:
    remove_model(options.name)
    print(f"Removed {options.name}.")
