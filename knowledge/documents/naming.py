"""How the search of documents stands in a prompt. Importing the search itself would load Lance."""

TOOL_NAME = "documents"
TOOL_DESCRIPTION = "find passages in the medical documents."
