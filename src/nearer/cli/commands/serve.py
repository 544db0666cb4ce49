"""nearer serve"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearer.cli.options import Features, named
from nearer.errors import InputError

_ITEMS = "For a new study: a folder of pictures, sounds or videos, or a file of texts."


def command(
    study: Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")],
    items: Annotated[Path | None, named("DIR|FILE", _ITEMS)] = None,
    features: Features = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    host: Annotated[str, named("H", "0.0.0.0 lets other machines connect.")] = "127.0.0.1",
    database: Annotated[
        str | None, named("URL", "Keep a new study on this PostgreSQL server, not in its folder.")
    ] = None,
) -> None:
    """Collect answers in people's browsers. Makes the study if it is new, and else resumes it."""
    import signal
    import socket
    from contextlib import suppress

    from nearer.cli.terminal import note
    from nearer.io.store.location import open_database

    try:
        from nearer.server.app import application
        from nearer.server.background.supervising import fitting_beside
        from nearer.server.running import link_to, listening, serve
        from nearer.server.study import open_study
    except ModuleNotFoundError as error:
        raise InputError(
            '`nearer serve` needs an extra. Install nearer with it: ".[serve]".'
        ) from error

    with listening(host, port) as listener:
        opened, notes = open_study(study, items, features or [], database)
        for text in notes:
            note(f"Note: {text}")
        link, app = link_to(listener), application(opened)
        print(
            f"Serving {len(opened.asked):,} items. Ctrl-C stops, and `nearer serve {study}` "
            "resumes."
        )
        print(f"Participants: {link}")
        print(f"Dashboard (keep it private): {link}dashboard/{opened.secret}/", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), fitting_beside(opened, f"{socket.gethostname()} {link}"):
            serve(app, listener)
    open_database(study).close()  # SQLite's last connection moves its log into the database
