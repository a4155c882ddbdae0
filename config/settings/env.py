"""The reader of JIDE_ variables, and the folder that holds all embedded state."""

import os
from pathlib import Path

import environ
import platformdirs

from config.folders import make_private, socket_safe

# Our libraries read these by themselves. Left over from another project, they would send
# customers' data to its services.
STRAY_PREFIXES = ("CELERY_", "DATABASE_URL", "GUNICORN_", "MILVUS_", "OPENAI_", "PG")

for _name in [name for name in os.environ if name.startswith(STRAY_PREFIXES)]:
    del os.environ[_name]
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1", PYTHON_DOTENV_DISABLED="1")

env = environ.Env()
env.prefix = "JIDE_"

DATA_DIR = make_private(
    Path(env.str("DATA_DIR", "") or platformdirs.user_data_dir("jide")).expanduser().resolve()
)
RUN_DIR = make_private(DATA_DIR / "run")
POSTGRES_DIR = DATA_DIR / "postgres"
MILVUS_DIR = DATA_DIR / "milvus"

_SOCKETS = socket_safe(DATA_DIR)
EMBEDDED_POSTGRES_HOST = str(_SOCKETS / "postgres")
EMBEDDED_MILVUS_URI = f"unix:{_SOCKETS}/run/milvus.sock:0"

RUNS_POSTGRES = not env.str("DATABASE_URL", "")
RUNS_MILVUS = not env.str("MILVUS_URI", "")
