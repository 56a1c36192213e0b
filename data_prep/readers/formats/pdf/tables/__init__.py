"""From placed words and rules to a grid of cells."""
