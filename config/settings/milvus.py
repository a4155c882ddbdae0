"""The vector store."""

from config.settings.env import env

MILVUS_URI = env.str("MILVUS_URI", "")
