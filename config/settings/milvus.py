"""The vector store."""

from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured

from config.settings.env import EMBEDDED_MILVUS_URI, MILVUS_DIR, RUNS_MILVUS, env

MILVUS_URI = env.str("MILVUS_URI", EMBEDDED_MILVUS_URI)
EMBEDDED_COLLECTIONS_DIR = MILVUS_DIR / "collections" if RUNS_MILVUS else None
MILVUS_TOKEN = env.str("MILVUS_TOKEN", "")
# Seconds that a search waits for its vectors before it answers from keywords alone.
MILVUS_SEARCH_TIMEOUT = env.float("MILVUS_SEARCH_TIMEOUT", 2.0)
MILVUS_CHECK_INTERVAL = timedelta(hours=env.float("MILVUS_CHECK_HOURS", 24.0))

# These apply to a Milvus server. Milvus Lite is always exact and always consistent.
MILVUS_CONSISTENCY = env.str("MILVUS_CONSISTENCY", "Bounded").title()
MILVUS_HNSW_M = env.int("MILVUS_HNSW_M", 16)
MILVUS_HNSW_EF_CONSTRUCTION = env.int("MILVUS_HNSW_EF_CONSTRUCTION", 200)
MILVUS_HNSW_EF = env.int("MILVUS_HNSW_EF", 64)

# Given a file's name, pymilvus would start a Milvus Lite in every process, open to the network.
if not MILVUS_URI.startswith(("http://", "https://", "tcp://", "unix:")):
    raise ImproperlyConfigured("JIDE_MILVUS_URI must be an address, such as http://milvus:19530.")
if MILVUS_CONSISTENCY not in ("Strong", "Bounded", "Session", "Eventually"):
    raise ImproperlyConfigured(
        "JIDE_MILVUS_CONSISTENCY must be Strong, Bounded, Session or Eventually."
    )
