"""The MCP endpoint, and its tools for seats and for members."""
