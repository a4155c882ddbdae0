"""The one Milvus Lite server that the web and worker processes share."""

import signal
import socket

from config.embedded.process import PYTHON, Part
from config.settings.env import EMBEDDED_MILVUS_URI, MILVUS_DIR


def server() -> Part:
    host, _, port = EMBEDDED_MILVUS_URI.rpartition(":")
    flags = [f"--data-dir={MILVUS_DIR}", f"--host={host}", f"--port={port}"]
    return Part(
        "milvus",
        # With more than one thread, Milvus Lite loses acknowledged rows when it is killed.
        [*PYTHON, "milvus_lite", "server", *flags, "--max-workers=1"],
        stop_signal=signal.SIGINT,  # The only signal on which it closes its files.
        is_ready=is_ready,
    )


def is_ready() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(EMBEDDED_MILVUS_URI.removeprefix("unix:")) == 0
