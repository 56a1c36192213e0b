"""Lay a model out (`deployment.py`), start vLLM (`server.py`), and talk to it (`client.py`)."""
