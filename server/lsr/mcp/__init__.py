"""The front end for agents: an MCP server on stdio, with the terminal's JSON objects as results.

Start at `server.py`. It may use `api` and `reports`.
"""
