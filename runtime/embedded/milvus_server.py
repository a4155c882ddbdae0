"""Milvus Lite's server, started afresh if it cannot open its folder, and ended if it cannot write.

Nothing is kept aside, where erasure would miss it. Postgres holds the truth, and the worker
rebuilds from it whichever collections are then missing or damaged.
"""

import errno
import logging
import os
import shutil
import sys
from typing import TextIO

from milvus_lite import MilvusLite
from milvus_lite.adapter.grpc.server import run_server
from milvus_lite.exceptions import DataDirLockedError, MilvusLiteError

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class ExitIfOutOfRoom(logging.StreamHandler[TextIO]):
    """Ends Lite at a write that finds no room, which it would only log.

    Its memory no longer agrees with its files by then: it has dropped the rows that it failed to
    flush, or forgotten a partition whose files remain. A new start goes by the files and the log.
    """

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        error = record.exc_info and record.exc_info[1]
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            os._exit(1)


def discard_if_damaged(folder: str) -> None:
    try:
        with MilvusLite(folder) as store:
            store.list_aliases()
            store.describe_database("default")
    except DataDirLockedError:
        raise
    except (MilvusLiteError, FileExistsError, NotADirectoryError, ValueError):
        print(f"{folder} is damaged, and will be rebuilt from Postgres.", file=sys.stderr)
        shutil.rmtree(folder)


if __name__ == "__main__":
    folder, uri = sys.argv[1:]
    host, _, port = uri.rpartition(":")
    logging.getLogger("milvus_lite").addHandler(ExitIfOutOfRoom())
    discard_if_damaged(folder)
    # With more than one thread, Milvus Lite loses acknowledged rows when it is killed.
    run_server(folder, host, int(port), max_workers=1)
