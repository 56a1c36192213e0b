"""Turn scored answers into figures, tables and a page. Start at `report.py`."""
