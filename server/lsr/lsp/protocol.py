"""Where pygls's handling of messages falls short."""

import logging
from collections.abc import Generator
from typing import Any

import cattrs
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import JsonRPCNotification, LanguageServerProtocol, lsp_method

from lsr.api import log


class CarefulProtocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls would log invalid parameters with a traceback, and never answer the request."""
        method = data.get("method") if "jsonrpc" in data else None
        kind = self.get_message_type(method) if isinstance(method, str) else None
        if kind is None:
            return super().structure_message(data)
        try:
            return self._converter.structure(data, kind)
        except Exception as error:  # noqa: BLE001 - the converters may raise anything at bad JSON
            log.failure(error)
            problem = f"{method} has invalid parameters: {'; '.join(cattrs.transform_error(error))}"
        if "id" in data:
            self._send_response(data["id"], None, JsonRpcInvalidParams(problem).to_response_error())
        return JsonRPCNotification(method="$/ignored", jsonrpc="2.0", params=None)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    def lsp_workspace__execute_command(
        self, params: types.ExecuteCommandParams
    ) -> Generator[Any, Any, Any]:
        """pygls would pass on only the arguments, and drop the client's progress token."""
        server: Any = self._server
        return (yield server.commands.execute, (params,), None)


def keep_refusals_out_of_stderr() -> None:
    """The client gets them as its answer."""
    logging.getLogger("pygls.protocol.json_rpc").addFilter(
        lambda record: not (record.exc_info and record.exc_info[0] is JsonRpcInvalidParams)
    )
