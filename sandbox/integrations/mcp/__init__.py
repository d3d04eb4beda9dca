"""An episode as an MCP server. Only `chat` can be imported without the `mcp` extra."""
