"""An answer as one Markdown text, for clients that show nothing else, and its way back."""
