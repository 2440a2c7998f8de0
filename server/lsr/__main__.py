import sys

from lsr.cli.entry import start

sys.exit(start())
