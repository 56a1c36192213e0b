"""Excel workbooks, new (`xlsx.py`) and old (`xls.py`)."""
