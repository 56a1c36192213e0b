"""Names and addresses in Latin letters."""
