"""Find the entities that a query names."""
