"""The real server, with the toy model: `python -m tests.lsp.toy_server JSON`."""

import json
import math
import sys

from lsr.lsp import keeper
from lsr.lsp.server import serve
from tests import toy

options = json.loads(sys.argv[1])
if not options.pop("retests", True):
    keeper._SETTLE_SECONDS = math.inf
toy.use(toy.ToyModel(**options))
serve({})
