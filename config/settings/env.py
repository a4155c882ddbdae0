"""The reader of JIDE_ variables, and the folder that holds all embedded state."""

from pathlib import Path

import environ
import platformdirs

env = environ.Env()
env.prefix = "JIDE_"

DATA_DIR = (
    Path(env.str("DATA_DIR", "") or platformdirs.user_data_dir("jide")).expanduser().resolve()
)
