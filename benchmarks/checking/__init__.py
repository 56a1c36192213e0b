"""How well `verified` tells right from wrong: on near copies, public claims and real answers."""
