from conversations.models.log import Message, Redaction
from conversations.models.session import Session

__all__ = ["Message", "Redaction", "Session"]
