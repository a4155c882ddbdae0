"""Triples, and the walk that finds chains in them."""
