"""Services on the network. Each is off until its URL is set."""
