"""What a whole answer costs the model's server: requests, round trips, tokens and seconds."""
