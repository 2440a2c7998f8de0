"""`lsr model pull`, `list` and `remove`."""

import argparse
import json

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from lsr.api.setup import list_models, pull_model, remove_model
from lsr.cli.options import settings_from


def run(options: argparse.Namespace) -> int:
    if options.action == "pull":
        _pull(options.name or settings_from(options, None).model)
    elif options.action == "remove":
        remove_model(options.name)
        print(f"Removed {options.name}.")
    elif options.json:
        print(json.dumps({"models": list_models()}))
    else:
        for entry in list_models():
            notes = [note for note in ("downloaded", "default", "recommended") if entry.get(note)]
            row = "{name:<20} {gigabytes:>4.1f} GB  {licence:<11} ".format(**entry)
            print((row + ", ".join(notes)).rstrip())
    return 0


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
