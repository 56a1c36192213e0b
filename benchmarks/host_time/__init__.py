"""The host's time for a 32B micro-batch, measured with no GPU."""
