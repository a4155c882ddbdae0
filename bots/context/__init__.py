"""What a bot should know before it answers, within a budget of tokens."""

from bots.context.assembly import SessionState, build_context, recall_ahead
from bots.context.packing import Context
from bots.context.request import ContextRequest

__all__ = ["Context", "ContextRequest", "SessionState", "build_context", "recall_ahead"]
