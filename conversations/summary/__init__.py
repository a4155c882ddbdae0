"""A session's running summary, written by the language model or without one."""

from conversations.summary.structure import Summary
from conversations.summary.without_model import condense

__all__ = ["Summary", "condense"]
