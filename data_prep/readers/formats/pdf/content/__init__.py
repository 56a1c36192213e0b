"""What is on a page: characters, drawings, annotations and pictures."""
