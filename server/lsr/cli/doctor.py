"""`lsr doctor`."""

import argparse
import dataclasses
import json
from pathlib import Path

from lsr.actions.doctor import examine
from lsr.cli.options import settings_from


def run(options: argparse.Namespace) -> int:
    root = Path.cwd().resolve()
    findings = []
    for finding in examine(root, settings_from(options, root)):
        findings.append(finding)
        if not options.json:
            print(f"{finding.level:<8} {finding.topic:<12} {finding.detail}", flush=True)
    works = all(finding.level != "problem" for finding in findings)
    if options.json:
        print(
            json.dumps({"ok": works, "findings": [dataclasses.asdict(each) for each in findings]})
        )
    return 0 if works else 2
