"""The models that turn text into vectors and rerank results."""

from config.settings.env import env

EMBEDDING_MODEL = env.str("EMBEDDING_MODEL", "ibm-granite/granite-embedding-107m-multilingual")
