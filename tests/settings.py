"""The real settings, on a data folder that lasts for one test run."""

import atexit
import os
import shutil
import tempfile

os.environ["JIDE_DATA_DIR"] = tempfile.mkdtemp(prefix="jide-test-")
atexit.register(shutil.rmtree, os.environ["JIDE_DATA_DIR"], ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("JIDE_LLM_")]:
    del os.environ[_name]

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
