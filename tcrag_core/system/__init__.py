"""The machine: its hardware, network, processes and threads."""
