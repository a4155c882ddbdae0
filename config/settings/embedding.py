"""The models that turn text into vectors and rerank results."""

import os
from pathlib import Path

import platformdirs

from config.settings.env import env

# A sentence-transformers name or folder, or the model to ask for at EMBEDDING_BASE_URL.
EMBEDDING_MODEL = env.str("EMBEDDING_MODEL", "ibm-granite/granite-embedding-107m-multilingual")
RERANK_MODEL = env.str("RERANK_MODEL", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")

# Exports hold no customer data, so every data folder on the machine shares them.
MODEL_DIR = Path(env.str("MODEL_DIR", "") or platformdirs.user_cache_dir("jide")).expanduser()
MODEL_DEVICE = env.str("MODEL_DEVICE", "auto")  # CUDA if there is one, or a torch device's name.
# Texts that one process runs at once. Half the cores leaves the rest to answer searches.
MODEL_THREADS = env.int("MODEL_THREADS", max(1, (os.cpu_count() or 1) // 2))

EMBEDDING_BASE_URL = env.str("EMBEDDING_BASE_URL", "")
EMBEDDING_API_KEY = env.str("EMBEDDING_API_KEY", "")
EMBEDDING_BATCH_SIZE = env.int("EMBEDDING_BATCH_SIZE", 10)  # The most that DashScope accepts.
EMBEDDING_TIMEOUT = env.float("EMBEDDING_TIMEOUT", 30)
