"""The three tools, as an agent sees them. Their docstrings are written for it."""

import contextlib
import functools
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from lsr.api import Client, LsrError, __version__
from lsr.mcp.calls import Call, Lane
from lsr.mcp.results import as_result
from lsr.mcp.tools import Find, Tools
from lsr.reports.report import Fields, report_of_failure, status_of, worded

_INSTRUCTIONS = (
    "LSR tests Python functions against the project's own tests, in a sandbox, and can write "
    "their bodies with a local model. Only the status `passed` is a pass. Its `examples` are calls "
    "that no test settles: compare each outcome with what the user wants, and add a test or ask."
)
_Target = Annotated[
    str,
    Field(description="PATH::NAME, such as shop/cart.py::Cart.total; or a class, file or folder"),
]
_Write = Annotated[bool, Field(description="Save what passes. Nothing else is ever saved")]
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_MAY_WRITE = ToolAnnotations(read_only_hint=False, open_world_hint=False)


class Service:
    """One client serves every call, so that the sandbox and the model stay warm."""

    def __init__(self, folder: Path, find: Find, log: Callable[[str], None]) -> None:
        self._log = log
        self._notices: deque[str] = deque()
        self._client = Client(functools.cache(self._note))
        self._tools = Tools(folder, find, self._client)
        # A check need not wait for a search.
        self._checking = Lane()
        self._searching = Lane()
        self.server = MCPServer(
            "lsr", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
        )
        self.server.add_tool(self.status, annotations=_READS)
        self.server.add_tool(self.check, annotations=_MAY_WRITE)
        self.server.add_tool(self.generate, annotations=_MAY_WRITE)

    async def status(self, context: Context[Any, Any], target: _Target = ".") -> CallToolResult:
        """List the functions that are still stubs, with the tests that wait for each."""
        work = functools.partial(self._tools.status, name=target)
        return await self._call("status", self._checking, work, context)

    async def check(
        self,
        context: Context[Any, Any],
        target: _Target,
        *,
        body: Annotated[
            str | None,
            Field(description="Statements to try in place of the present ones, without the `def`"),
        ] = None,
        write: _Write = False,
        changed: Annotated[
            str | None,
            Field(
                description="Only the functions that differ from this git revision, such as HEAD"
            ),
        ] = None,
        examples: Annotated[bool, Field(description="Say what the tests leave open")] = True,
    ) -> CallToolResult:
        """Run the tests that exercise a function, and confirm a pass with the whole suite.

        Gives the failing cases with expected and actual values. Needs no model.
        """
        work = functools.partial(
            self._tools.check,
            name=target,
            body=body,
            write=write,
            changed=changed,
            examples=examples,
        )
        return await self._call("check", self._checking, work, context)

    async def generate(
        self,
        context: Context[Any, Any],
        target: _Target,
        *,
        write: _Write = False,
        fix: Annotated[bool, Field(description="Start from the present body")] = False,
        budget: Annotated[float | None, Field(description="Seconds for each function")] = None,
    ) -> CallToolResult:
        """Have the user's own model write a function's body until its tests pass.

        The target may also be a test, to write what that needs. A file or folder means its stubs.
        """
        work = functools.partial(
            self._tools.generate, name=target, write=write, fix=fix, budget=budget
        )
        return await self._call("generate", self._searching, work, context)

    async def _call(
        self, command: str, lane: Lane, work: Callable[[Call], Fields], context: Context[Any, Any]
    ) -> CallToolResult:
        async def tell(seconds: float, doing: str) -> None:
            await context.report_progress(seconds, message=doing)

        try:
            fields = await lane.run(work, tell)
        except LsrError as error:
            message = worded(str(error), error.code)
            fields = report_of_failure(status_of(error), message, command).fields()
        except Exception as error:  # noqa: BLE001 - the SDK would tell the agent nothing of it
            message = f"Unexpected {type(error).__name__}: {str(error)[:200]}"
            fields = report_of_failure("error", message, command).fields()
        while self._notices:
            fields["message"] += f" {self._notices.popleft()}"
        return as_result(fields)

    def _note(self, notice: str) -> None:
        """Few users read a server's log, so the next result has it too."""
        self._log(notice)
        self._notices.append(notice)

    def close(self) -> None:
        self._checking.close()
        self._searching.close()
        self._client.close()


def serve(folder: Path, find: Find, log: Callable[[str], None]) -> None:
    with contextlib.closing(Service(folder, find, log)) as service:
        service.server.run()
