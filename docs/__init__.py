"""The manual. Its only code is `generate/`, which is not part of the wheel."""
