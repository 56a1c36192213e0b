"""How a model reads a chat. Serving and training both write their token ids with this."""
