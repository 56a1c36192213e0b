"""The requests behind a stored answer, for distillation and the bench. Start at `requests.py`."""
