"""Text as it comes from outside, and the language that it is in."""
