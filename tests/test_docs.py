"""The manual's examples run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference import ROOT

import nearer

EXAMPLES = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, block in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example, {})  # a warning is an error here


def follow(guide, folder, monkeypatch):
    """Run the guide's commands. Return what they print, and the output that it quotes."""
    text = (ROOT / "docs" / guide).read_text("utf-8")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("node_*"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout + done.stderr, re.findall(r"```text\n(.*?)```", text, re.S)


@pytest.mark.slow
def test_the_guide_to_a_study(tmp_path, monkeypatch):
    follow("study.md", tmp_path, monkeypatch)
    assert (tmp_path / "colours-map" / "map.pdf").exists()
    assert len((tmp_path / "larger-map" / "embedding.csv").read_text().splitlines()) == 21


def test_the_guide_to_an_export(tmp_path, monkeypatch):
    printed, (rows, account, _) = follow("exports.md", tmp_path, monkeypatch)
    export = (ROOT / "examples" / "squares_export.csv").read_text()
    assert all(row in export for row in rows.splitlines())
    assert account in printed
    assert "Their maps differ: p = 0.001" in printed
    assert (tmp_path / "answers-comparison" / "comparison.pdf").exists()


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert set(re.findall(r":: nearer\.(\w+)", page)) >= set(nearer.__all__)
