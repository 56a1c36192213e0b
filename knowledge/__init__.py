"""Build and search the knowledge that the agent looks things up in."""

import os

os.environ.setdefault("LANCEDB_LOG", "error")  # at its default, creating a table is a warning
