"""The work of the commands that join several packages. Each file stands alone."""
