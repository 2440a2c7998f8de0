"""`lsr model pull`, `list`, `test` and `remove`."""

import argparse
import dataclasses
import json

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from lsr.api import LsrError, Settings
from lsr.api.setup import is_on_disk, list_models, pull_model, remove_model, try_model
from lsr.cli.options import settings_from
from lsr.cli.report import say


def run(options: argparse.Namespace) -> int:
    if options.action == "pull":
        settings = _settings_for(options)
        is_new = not is_on_disk(settings.model)
        _pull(settings.model)
        try:
            if is_new and not options.no_test:
                say(try_model(settings, say))
        except LsrError as error:  # The download itself has worked.
            say(f"The model could not be tried: {error}")
    elif options.action == "test":
        print(try_model(_settings_for(options), say))
    elif options.action == "remove":
        remove_model(options.name)
        print(f"Removed {options.name}.")
    elif options.json:
        print(json.dumps({"models": list_models(settings_from(options, None).backend)}))
    else:
        _list(settings_from(options, None).backend)
    return 0


def _settings_for(options: argparse.Namespace) -> Settings:
    settings = settings_from(options, None)
    if options.action == "test" and not options.name:
        return settings
    return dataclasses.replace(settings, model=options.name or settings.model, remote_url="")


def _list(backend: str) -> None:
    models = list_models(backend)
    width = max(20, *(len(entry["name"]) for entry in models))
    for entry in models:
        notes = [note for note in ("downloaded", "default", "recommended") if entry.get(note)]
        about = f"{entry['licence']:<11} {', '.join(notes)}"
        about = f"in {entry['heldBy']}" if entry["heldBy"] else about
        print(f"{entry['name']:<{width}} {entry['gigabytes']:>4.1f} GB  {about}".rstrip())


def _pull(name: str) -> None:
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"Asking the hub for {name}", total=None)
        path = pull_model(
            name,
            lambda what, done, size: bar.update(
                task, description=what, completed=done, total=size or None
            ),
        )
    print(f"{name} is ready: {path}")
