"""One pure function that orders candidates, and the signals that it weighs."""
