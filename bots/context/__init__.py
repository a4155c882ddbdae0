"""What a bot should know before it answers, within a budget of tokens."""

from bots.context.assembly import Context, build_context
from bots.context.request import ContextRequest

__all__ = ["Context", "ContextRequest", "build_context"]
