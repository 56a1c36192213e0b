"""One module a command. Each imports its work inside `run`, so that --help stays quick."""
