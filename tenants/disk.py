"""Stopping short of a full disk.

Postgres shuts down when it cannot add to its log, and cannot start again. So writes are refused
while there is still room, and a reserve is given up if another program takes that room.
"""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import OperationalError

RESERVE = settings.RUN_DIR / "reserve"
LOG_FILE_BYTES = 16 * 2**20  # Postgres adds to its log in files of this size.
RESERVE_BYTES = 3 * LOG_FILE_BYTES
LEAST_BYTES = 5 * LOG_FILE_BYTES  # The reserve included.

# Signing in and searching keep a few small records of their own, and must go on.
_WRITE = re.compile(
    r"\s*(?:INSERT INTO|UPDATE|DELETE FROM) "
    r'(?!"(?:auth_|axes_|django_|mfa_|socialaccount_|search_collection"))'
)


class DiskFull(OperationalError):
    pass


def is_full() -> bool:
    """Whether the embedded Postgres is about to run out of room. Another's disk is out of sight."""
    return settings.RUNS_POSTGRES and _free() + _reserved() < LEAST_BYTES


def refuse_writes_if_full(execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
    """A wrapper for `connection.execute_wrappers`."""
    if _WRITE.match(str(sql)) and is_full():
        raise DiskFull
    return execute(sql, *arguments)


def tend_reserve() -> None:
    """Give up the reserve when Postgres needs it, and set it aside again once there is room."""
    if _reserved() and _free() < LOG_FILE_BYTES:
        time.sleep(1)  # Whatever is filling the disk should run out first, or it takes this too.
        RESERVE.unlink(missing_ok=True)
    elif settings.RUNS_POSTGRES and _reserved() < RESERVE_BYTES and not is_full():
        with suppress(OSError), RESERVE.open("ab") as file:
            os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)


def _free() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def _reserved() -> int:
    try:
        return RESERVE.stat().st_blocks * 512  # Not its size: a copy of it may be sparse.
    except FileNotFoundError:
        return 0
