"""The one Milvus Lite server that the web and worker processes share."""

import os
import signal
import socket

from config.embedded.process import PYTHON, Child
from config.settings.paths import EMBEDDED_MILVUS_URI, MILVUS_DIR


def server() -> Child:
    return Child(
        "milvus",
        [*PYTHON, "config.embedded.milvus_server", str(MILVUS_DIR), EMBEDDED_MILVUS_URI],
        stop_signal=signal.SIGINT,  # The only signal on which it closes its files.
        is_ready=is_ready,
        # Arrow's own allocator keeps what it has freed.
        options={"env": {**os.environ, "ARROW_DEFAULT_MEMORY_POOL": "system"}},
    )


def is_ready() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(EMBEDDED_MILVUS_URI.removeprefix("unix:")) == 0
