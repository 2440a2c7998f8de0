"""`lsr doctor`."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from lsr.api import Client
from lsr.api.setup import examine
from lsr.cli.options import settings_from
from lsr.reports.report import worded


def run(options: argparse.Namespace) -> int:
    root = Path.cwd().resolve()
    findings = []
    with Client() as client:
        for found in examine(client, root, settings_from(options, root)):
            finding = replace(found, detail=worded(found.detail, found.code))
            findings.append(finding)
            if not options.json:
                print(finding, flush=True)
    works = all(finding.level != "problem" for finding in findings)
    if options.json:
        print(json.dumps({"ok": works, "findings": [asdict(each) for each in findings]}))
    return 0 if works else 2
