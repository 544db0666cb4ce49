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
