"""A background process of a server: python -m nearer.server.background ROLE FOLDER NAME"""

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

Step = Callable[[Database], None]

_LEASE, _RENEWAL = 15, 3  # seconds
_WATCHED_SECONDS = 30


def main(role: str, folder: Path, name: str) -> None:
    """Choose questions, or assess the study, for as long as the server lives."""
    settings = Settings.model_validate_json(sys.stdin.buffer.readline())
    is_choosing = role == "choose"
    if sys.platform != "win32":  # answers come first, and the dashboard last
        os.nice(5 if is_choosing else 15)
    logging.getLogger("nearer").setLevel(logging.ERROR)  # nobody waits for its compiling
    warnings.simplefilter("ignore")  # the dashboard and the report have the notes
    step: Step | None = None

    def lead(database: Database) -> None:
        """Of all the servers of a study, one does this work, until it falls silent."""
        query = "UPDATE study SET worker = ?, worker_seen = ? WHERE worker = ? OR worker_seen < ?"
        with database.writing():
            database.run(query, name, time.time(), name, time.time() - _LEASE)

    def work(database: Database) -> None:
        nonlocal step
        leader, watched = database.one("SELECT worker, watched FROM study")
        # The assessment is costly, so it is renewed only while someone looks.
        if leader == name and (is_choosing or watched > time.time() - _WATCHED_SECONDS):
            step = step or _step_of(is_choosing, Study.stored(folder, settings, database))
            step(database)

    threading.excepthook = lambda failure: (threading.__excepthook__(failure), os._exit(1))
    if is_choosing:
        _repeat(lead, _RENEWAL, folder)
    else:
        _repeat(Database.purge, _RENEWAL, folder)
    _repeat(work, 0.05 if is_choosing else 0.5, folder)
    sys.stdin.buffer.read()  # which returns once the server has ended, however it did
    os._exit(0)


def _step_of(is_choosing: bool, study: Study) -> Step:
    if is_choosing:
        from nearer.server.background.choosing import Chooser

        return Chooser(study).step
    from nearer.server.background.assessing import Assessor

    return Assessor(study).step


def _repeat(step: Step, pause: float, folder: Path) -> None:
    """Start a thread that takes this step again and again, and connects anew after a failure."""

    def loop() -> None:
        while True:
            try:
                with open_database(folder) as database:
                    while True:
                        step(database)
                        time.sleep(pause)
            except StorageError:  # the server says so
                time.sleep(1)

    threading.Thread(target=loop, daemon=True).start()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
