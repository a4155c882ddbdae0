"""Reading Chinese and English without a language model. Nothing here touches the database."""
