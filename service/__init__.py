"""The agent as a service: an OpenAI-compatible API, a web page and MCP.

Start at `app.py`, which has the routes. `backend.py` holds the model and the tools behind them,
and every request passes `guard.py` first. Every route asks and searches through `answering.py`,
which keeps it within its key (`keys.py`, `binding.py`) and writes the audit log (`audit.py`).
"""
