"""Speaking MCP to one client, over any transport."""

import logging
from importlib import metadata
from typing import Any

from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from sandbox.formats.plain import encodable
from sandbox.integrations.mcp.served import ServedSession

_BUG = "The server failed on this call, through no fault of yours. Its operator has the details."


async def converse(session: ServedSession, incoming: Any, outgoing: Any) -> None:
    """Serve a session on a transport's streams, and close it however the connection ends."""
    bus = InMemorySubscriptionBus()

    async def list_tools(context: ServerRequestContext[Any], request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in session.listed()])

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        before = session.offered
        try:
            # Not in a thread: calls keep their order, and an app that patches the clock disturbs no other world.
            response = session.respond(call.name, call.arguments or {})
        except Exception:
            # The SDK may send an exception's own text, and that can quote the world or gold.
            logging.getLogger(__name__).exception("error: the call to %.100r raised", call.name)
            raise MCPError(types.INTERNAL_ERROR, _BUG) from None
        if session.offered != before:
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                await bus.publish(ToolsListChanged())
            else:  # on the call's own stream, since a client need not hold another open
                await context.session.send_notification(types.ToolListChangedNotification(), context.request_id)
        content: list[types.ContentBlock] = [types.TextContent(text=encodable(text)) for text in response.texts]
        return types.CallToolResult(content=content, is_error=response.is_error)

    server: Server[Any] = Server(
        "toolcall-sandbox",
        version=metadata.version("toolcall-sandbox"),
        instructions=session.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(bus),
    )
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    try:
        await server.run(incoming, outgoing, options)
    finally:
        session.close()
