import os
import sys
import tempfile

import django


def main() -> None:
    # Settings are read once, so the scratch folder is named before anything imports them.
    with tempfile.TemporaryDirectory(prefix="jide-bench-") as data_dir:
        for store in ("JIDE_DATABASE_URL", "JIDE_MILVUS_URI", "JIDE_BROKER_URL"):
            os.environ.pop(store, None)
        os.environ.update(JIDE_DATA_DIR=data_dir, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from benchmarks.run import run

        run(sys.argv[1:])


main()
