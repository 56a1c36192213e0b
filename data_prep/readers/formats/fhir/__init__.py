"""FHIR in JSON, in which each resource is a document. Start at `bundles.py`."""
