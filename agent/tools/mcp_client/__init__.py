"""The tools of MCP servers. The SDK is slow to import, so nothing imports this until it has to."""
