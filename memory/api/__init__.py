"""Routes for the graph."""
