"""The one Milvus Lite server that the web and worker processes share."""

import os
import signal
import socket

from django.conf import settings

from runtime.embedded.process import PYTHON, Child

ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own allocator keeps what it has freed.
    # After a search of a thousand rows or more, a second thread would spin and take a whole core.
    "OPENBLAS_NUM_THREADS": "1",
}


def server() -> Child:
    return Child(
        "milvus",
        [
            *PYTHON,
            "runtime.embedded.milvus_server",
            str(settings.MILVUS_DIR),
            settings.EMBEDDED_MILVUS_URI,
        ],
        stop_signal=signal.SIGINT,  # The only signal on which it closes its files.
        is_ready=is_ready,
        options={"env": {**os.environ, **ENVIRONMENT}},
    )


def is_ready() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(settings.EMBEDDED_MILVUS_URI.removeprefix("unix:")) == 0
