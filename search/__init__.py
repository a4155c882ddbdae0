"""The index of memories, messages and documents. `index` writes to it, and `retrieval` reads it."""
