"""How well the check of rewrites tells right ones from wrong ones."""
