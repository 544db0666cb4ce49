"""The manual's examples run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reference import ROOT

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


def test_the_guide_to_a_study(tmp_path, monkeypatch):
    script = "".join(
        re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "study.md").read_text("utf-8"), re.S)
    )
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    assert (tmp_path / "colours-map" / "map.pdf").exists()
    assert len((tmp_path / "larger-map" / "embedding.csv").read_text().splitlines()) == 21
