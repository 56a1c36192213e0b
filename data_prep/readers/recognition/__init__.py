"""Say what a record is: an exam item, a dialogue, a preference pair, a passage, and so on.

Reading, evaluation and decontamination all ask `record_file.RecordFile`, so they cannot disagree
about a file. It adds what only the whole file can tell to what `recogniser.py` sees in one record.
The answer is one of the types in `items.py`.
"""
