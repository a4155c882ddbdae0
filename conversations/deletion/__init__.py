"""Deleting memories, messages and sessions, and hiding the words that would bring them back."""
