"""What can be told from a text alone: its tokens, pieces, keywords, references and dates."""
