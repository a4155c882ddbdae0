"""The models that turn text into vectors and rerank results."""

import os
from pathlib import Path

import platformdirs

from config.settings import env
from config.settings.env import Count, Positive

# A sentence-transformers name or folder, or the model to ask for at EMBEDDING_BASE_URL.
EMBEDDING_MODEL = env.text("EMBEDDING_MODEL", "ibm-granite/granite-embedding-107m-multilingual")
RERANK_MODEL = env.text("RERANK_MODEL", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")

# Exports hold no customer data, so every data folder on the machine shares them.
MODEL_DIR = env.path("MODEL_DIR", Path(platformdirs.user_cache_dir("jide")))
MODEL_DEVICE = env.text("MODEL_DEVICE", "auto")  # CUDA if there is one, or a torch device's name.
# Texts that one process runs at once. The worker gives way to searches, so it may use every core.
MODEL_THREADS = env.parse("MODEL_THREADS", Count, min(8, os.cpu_count() or 1))

# Our matrices are small, and numpy's own threads would spin for far longer than they work.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

EMBEDDING_BASE_URL = env.url("EMBEDDING_BASE_URL", "http://", "https://")
EMBEDDING_API_KEY = env.text("EMBEDDING_API_KEY")
EMBEDDING_BATCH_SIZE = env.parse("EMBEDDING_BATCH_SIZE", Count, 10)  # DashScope takes no more.
EMBEDDING_TIMEOUT = env.parse("EMBEDDING_TIMEOUT", Positive, 30.0)
