"""The real server, with the scripted model: `python -m tests.lsp.scripted_server JSON`."""

import json
import sys

from lsr.lsp.server import serve
from tests import scripted

scripted.use(scripted.ScriptedEngine(**json.loads(sys.argv[1])))
serve({})
