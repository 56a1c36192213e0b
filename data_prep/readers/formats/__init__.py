"""One parser for each family of file formats."""
