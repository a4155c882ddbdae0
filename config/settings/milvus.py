"""The vector store."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from config.settings import env
from config.settings.env import Count, Positive
from config.settings.paths import EMBEDDED_MILVUS_URI, MILVUS_DIR, RUNS_MILVUS

# Given a file's name, pymilvus would start a Milvus Lite in every process, open to the network.
MILVUS_URI = env.url("MILVUS_URI", "http://", "https://", "tcp://", "unix:") or EMBEDDED_MILVUS_URI
EMBEDDED_COLLECTIONS_DIR = MILVUS_DIR / "collections" if RUNS_MILVUS else None
MILVUS_TOKEN = env.text("MILVUS_TOKEN")
# Seconds that a search waits for its vectors before it answers from keywords alone.
MILVUS_SEARCH_TIMEOUT = env.parse("MILVUS_SEARCH_TIMEOUT", Positive, 2.0)
_Hours = Annotated[float, Field(gt=0, le=365 * 24)]
MILVUS_CHECK_INTERVAL = timedelta(hours=env.parse("MILVUS_CHECK_HOURS", _Hours, 24.0))

# These apply to a Milvus server. Milvus Lite has no index, and is always consistent.
_Level = Annotated[
    Literal["Strong", "Bounded", "Session", "Eventually"], BeforeValidator(str.title)
]
MILVUS_CONSISTENCY = env.parse("MILVUS_CONSISTENCY", _Level, "Bounded")
MILVUS_COMPACT_INTERVAL = timedelta(hours=env.parse("MILVUS_COMPACT_HOURS", _Hours, 24.0))
MILVUS_HNSW_M = env.parse("MILVUS_HNSW_M", Annotated[int, Field(ge=2, le=2048)], 16)
MILVUS_HNSW_EF_CONSTRUCTION = env.parse("MILVUS_HNSW_EF_CONSTRUCTION", Count, 200)
MILVUS_HNSW_EF = env.parse("MILVUS_HNSW_EF", Count, 64)
