"""OpenAI's chat completions, with the agent as the model."""

from service.chat.routes import chat_routes

__all__ = ["chat_routes"]
