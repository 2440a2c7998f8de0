"""`lsr model pull`, `list` and `remove`."""

import argparse
import json

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from lsr.actions.models import offers
from lsr.cli.options import settings_from
from lsr.model import store
from lsr.model.download import pull


def run(options: argparse.Namespace) -> int:
    if options.action == "pull":
        _pull(options.name or settings_from(options, None).model)
    elif options.action == "remove":
        store.remove(options.name)
        print(f"Removed {options.name}.")
    elif options.json:
        print(json.dumps({"models": offers()}))
    else:
        for offer in offers():
            notes = [note for note in ("downloaded", "default", "recommended") if offer[note]]
            row = "{name:<20} {gigabytes:>4.1f} GB  {licence:<11} ".format(**offer)
            print((row + ", ".join(notes)).rstrip())
    return 0


def _pull(name: str) -> None:
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"Asking the hub for {name}", total=None)
        path = pull(
            name,
            lambda what, done, size: bar.update(
                task, description=what, completed=done, total=size or None
            ),
        )
    print(f"{name} is ready: {path}")
