from memory.models.memory import Citation, Conflict, Memory, MemoryType, Speaker, Status
from memory.models.triple import Triple

__all__ = ["Citation", "Conflict", "Memory", "MemoryType", "Speaker", "Status", "Triple"]
