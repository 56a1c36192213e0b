"""Say what a record is: an exam item, a dialogue, a preference pair, a passage, and so on.

Reading, evaluation and decontamination all ask `record_file.RecordFile`, so they cannot disagree
about a file. It adds what only the whole file can tell to what `recogniser.py` sees in one record.
The answer is one of the types in `items.py`.

These are the layouts. `data_prep/readers/fields.py` lists the names of their fields, and any cell
may hold its list as JSON.

- An exam item has its options in columns, in a list, in {key, value} objects, or in one cell with
  an option a line (CMExam). Its text is the question, the options, the answer and the explanation,
  and no other field. `numbering.py` reads an answer that is a number, and `answer_keys.py` one that
  is in a second file.
- A dialogue's content may be in parts. A picture among them is written as `[image]`.
- A question and its answer may also be Huatuo's lists. Alpaca's `system` and `history` come first,
  as turns.
- A preference has `chosen` and `rejected` in their usual spellings, or `response_a` and
  `response_b` with a winner, or answers with ranks or scores, or an `instruction` whose `output`
  lists two answers. Its text is the prompt and the best answer, and no other field. A record with
  KTO's `label: false`, a tie or an uncertain winner is left out, and counted in a warning.
- A text loses MedRAG's second copy of itself.
- A benchmark's passages are HotpotQA's `context`, PubMedQA's `CONTEXTS` or BioASQ's `snippets`.
- Any other record has a line for each field. A table's band comes first.

The records of a JSON file may be an array, JSON Lines, the content of a wrapper such as {"data":
[...]}, an object keyed by id, or a table as pandas writes it. An array is streamed, also under a
wrapper. Other JSON, such as a large object keyed by id, is read whole.
"""
