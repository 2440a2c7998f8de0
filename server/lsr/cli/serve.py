"""`lsr serve`."""

import argparse

from lsr.cli.options import flags_from
from lsr.lsp.server import serve


def run(options: argparse.Namespace) -> int:
    return serve(flags_from(options))
