"""FHIR in JSON, in which each resource is a document. Start at `bundles.py`.

- The resources may be in a bundle, an array or an NDJSON file. A long bundle is streamed, and only
  its resources' names and its drugs are held.
- References are resolved within the bundle and to contained resources. Outside a bundle, drugs are
  looked up in the same file and in a `Medication*.ndjson` beside it. When that file changes, `tcrag
  index` reads the others again.
- Whatever voids or negates a resource opens its title, and every reference to it.
- Attachments of plain text, Markdown, CSV and HTML are decoded. Others, and links, are counted in a
  warning.
- `meta`, the addresses of code systems, and a generated narrative that repeats the elements are
  left out.
"""
