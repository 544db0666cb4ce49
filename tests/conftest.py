import re
import shutil
import sys

import pytest

from nearer.cli import app


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs a command in an empty folder. Returns its exit status or message, and its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["nearer", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            app.main()
        return ending.value.code, *capfd.readouterr()

    return run_command


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-component-update"])


@pytest.fixture(scope="session")
def postgres():
    from serving import Postgres, postgres_server

    if not Postgres.initdb:
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The value of --database, for each way to store a study."""
    return request.getfixturevalue("postgres").url if request.param == "postgres" else None


@pytest.fixture
def serve(tmp_path):
    """Writes a study's settings and serves it. Called again, it restarts with the new ones."""
    from serving import Threaded, write_study

    running = []

    def start(*items, database=None, **sections):
        port = running[0].port if running else 0
        while running:
            running.pop().stop()
        running.append(
            Threaded(write_study(tmp_path / "study", *items, **sections), database, port)
        )
        return running[0]

    yield start
    for server in running:
        server.stop()


@pytest.fixture
def visit(browser):
    """Opens a link on a fresh device. An error in a script, or a request elsewhere, fails."""
    troubles, contexts = [], []

    def open_link(link, **device):
        contexts.append(browser.new_context(**device))
        page, here = contexts[-1].new_page(), re.compile(r"(blob:)?https?://127\.0\.0\.1:|data:")
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda own: here.match(own.url) or troubles.append(own.url))
        page.on("dialog", lambda own: own.accept())
        page.goto(link)
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert not troubles
