"""What the worker does: a session's extractions and summaries, and judging conflicts."""
