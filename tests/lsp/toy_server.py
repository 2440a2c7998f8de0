"""The real server, with the toy model: `python -m tests.lsp.toy_server JSON`."""

import json
import sys

from lsr.lsp.server import serve
from tests import toy

toy.use(toy.ToyModel(**json.loads(sys.argv[1])))
serve({})
