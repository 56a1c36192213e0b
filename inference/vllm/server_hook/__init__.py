"""Code that runs inside vLLM. This folder alone goes on the server's PYTHONPATH."""
