"""The language model: calling it, what it is shown, reading its replies, and its failures."""

from conversations.llm.allowance import Obstacle, obstacle
from conversations.llm.client import ask, chat, chat_stream, configured, record_usage, room

__all__ = [
    "Obstacle",
    "ask",
    "chat",
    "chat_stream",
    "configured",
    "obstacle",
    "record_usage",
    "room",
]
