"""The reader of JIDE_ variables, and the folder that holds all embedded state."""

import os
from pathlib import Path
from typing import Any

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from config.folders import make_private, socket_safe

# Our libraries read these by themselves. Left over from another project, they would send
# customers' data to its services.
STRAY_PREFIXES = ("CELERY_", "DATABASE_URL", "GUNICORN_", "MILVUS_", "OPENAI_", "PG")

for _name in [name for name in os.environ if name.startswith(STRAY_PREFIXES)]:
    del os.environ[_name]
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1", PYTHON_DOTENV_DISABLED="1")


class Env(environ.Env):
    """Takes values literally, an empty one as unset, and names the variable of a malformed one."""

    def get_value(
        self, var: str, cast: Any = None, default: Any = None, parse_default: bool = False
    ) -> Any:
        # The base class would read a secret that begins with `$` as another variable's name.
        if not (text := os.environ.get(f"JIDE_{var}")):
            return default
        try:
            return self.parse_value(text, cast)
        except ValueError:
            kind = (
                "a whole number" if cast is int else "a number" if cast is float else "well formed"
            )
            raise ImproperlyConfigured(f"JIDE_{var} must be {kind}.") from None

    def count(self, var: str, default: int) -> int:
        if (value := self.int(var, default)) < 1:
            raise ImproperlyConfigured(f"JIDE_{var} must be at least 1.")
        return value


env = Env()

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
