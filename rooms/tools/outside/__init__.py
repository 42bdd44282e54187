"""The tools of outside MCP servers, which the operator names in config.toml."""
