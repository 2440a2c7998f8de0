"""`lsr gpu`."""

import argparse

from lsr.api.setup import install_gpu_build
from lsr.cli.terminal import say


def run(options: argparse.Namespace) -> int:
    print(install_gpu_build(options.backend, say))
    return 0
