"""Names and addresses in Chinese."""
