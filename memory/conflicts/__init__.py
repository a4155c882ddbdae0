"""Memories that seem to contradict each other: finding such pairs, and settling them."""
