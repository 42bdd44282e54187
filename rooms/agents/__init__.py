"""Agents: the MCP tools by which they take seats, and what starts them on a member's own computer."""
