"""The background process of a server: python -m nearer.server.background FOLDER NAME"""

import logging
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from nearer.io.store.database import Database, StorageError
from nearer.io.store.location import open_database
from nearer.server.settings import Settings
from nearer.server.study import Study

_LEASE, _RENEWAL = 15, 3  # seconds


def main(folder: Path, name: str) -> None:
    """Choose questions and assess the study, for as long as the server lives."""
    settings = Settings.model_validate_json(sys.stdin.buffer.readline())
    is_leader = threading.Event()
    if sys.platform != "win32":
        os.nice(10)
    logging.getLogger("nearer").setLevel(logging.ERROR)  # nobody waits for its compiling
    warnings.simplefilter("ignore")  # the dashboard and the report have the notes

    def lead(database: Database) -> None:
        """Of all the servers of a study, one does this work, until it falls silent."""
        with database.writing():
            query = (
                "UPDATE study SET worker = ?, worker_seen = ? "
                "WHERE worker = ? OR worker_seen < ? RETURNING 1"
            )
            is_ours = database.one(query, name, time.time(), name, time.time() - _LEASE)
        (is_leader.set if is_ours else is_leader.clear)()

    def work() -> None:
        from nearer.server.background.assessing import Assessor
        from nearer.server.background.choosing import Chooser

        is_leader.wait()
        with open_database(folder) as database:
            study = Study.stored(folder, settings, database)
        _repeat(Chooser(study).step, 0.1, folder, is_leader.wait)
        _repeat(Assessor(study).step, 0.5, folder, is_leader.wait)

    _repeat(lead, _RENEWAL, folder, lambda: None)
    threading.excepthook = lambda failure: (threading.__excepthook__(failure), os._exit(1))
    threading.Thread(target=work, daemon=True).start()
    sys.stdin.buffer.read()  # which returns once the server has ended, however it did
    os._exit(0)


def _repeat(
    step: Callable[[Database], None], pause: float, folder: Path, wait: Callable[[], object]
) -> None:
    """Start a thread that takes this step again and again, and connects anew after a failure."""

    def loop() -> None:
        while True:
            try:
                with open_database(folder) as database:
                    while True:
                        wait()
                        step(database)
                        time.sleep(pause)
            except StorageError:  # the server says so
                time.sleep(1)

    threading.Thread(target=loop, daemon=True).start()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
