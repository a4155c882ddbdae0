"""The tools over MCP's streamable HTTP. No session is kept, so any web process can answer."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import httpx2
from asgiref.sync import async_to_sync, sync_to_async
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from bots.tools import Outcome, call_tool, definitions
from tenants.audit import Actor

TOOLS_WITHOUT_CUSTOMER = ("search_document_knowledge",)
NO_CUSTOMER = "This tool needs a customer: give the header X-User-Id, or ?user_id= in the address."


@async_to_sync
async def answer(
    message: Any, headers: Mapping[str, str], *, user_id: str | None, actor: Actor
) -> httpx2.Response:
    """Give one request to the SDK, which is an ASGI app. Tools run back in the request's thread."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(name=d["name"], description=d["description"], input_schema=d["parameters"])
            for d in definitions()
        ]
        return types.ListToolsResult(tools=tools)

    async def call(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = json.dumps(params.arguments or {})
        if user_id or params.name in TOOLS_WITHOUT_CUSTOMER:
            run = sync_to_async(call_tool)
            outcome = await run(params.name, arguments, user_id=user_id or "", actor=actor)
        else:
            outcome = Outcome(json.dumps({"error": NO_CUSTOMER}), failed=True)
        text = types.TextContent(type="text", text=outcome.content)
        return types.CallToolResult(content=[text], is_error=outcome.failed)

    server = Server("jide", version=version("jide"), on_list_tools=list_tools, on_call_tool=call)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    protocol = {
        name.encode(): value.encode("latin-1")
        for name, value in headers.items()
        if name.lower().startswith("mcp-")
    }
    accepted = {b"Accept": b"application/json, text/event-stream"}
    request = httpx2.Request("POST", "http://jide/", headers=protocol | accepted, json=message)
    async with manager.run():
        response = await httpx2.ASGITransport(manager.handle_request).handle_async_request(request)
        await response.aread()
    return response
