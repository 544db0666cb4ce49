"""The command and the library take one path, whose results are finished before they are shown."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import pytest
from reference import ROOT, study

import nearer
from nearer.io.options import ReadOptions
from nearer.workflow.reading import read_answers


def test_the_command_and_analyse_write_the_same_results(run, tmp_path):
    text = (ROOT / "examples" / "colours.csv").read_text()
    (tmp_path / "a.csv").write_text(text.replace("red,", "Red,", 40))
    assert not run("fit", "a.csv", "-o", "command")[0]
    with pytest.warns(nearer.FitWarning, match="differ only in how they are written"):
        answers = nearer.read("a.csv")
    nearer.analyse(answers).save("library")
    command, library = (
        json.loads((tmp_path / name / "summary.json").read_text())
        for name in ("command", "library")
    )
    assert "differ only" in command["notes"][0]
    assert command == library | {
        "files": ["a.csv"],
        "sources_checksum": command["sources_checksum"],
    }
    for name in ("embedding.csv", "distances.csv"):
        assert (tmp_path / "command" / name).read_text() == (
            tmp_path / "library" / name
        ).read_text()


def test_the_summary_and_the_participants_start_no_fit(monkeypatch):
    rows = study(12, 2, 900)[1].astype(np.int32)
    analysis = nearer.analyse(nearer.Answers(np.arange(12), rows, participant=np.arange(900) % 3))
    monkeypatch.setattr("nearer.engine.factory.NumbaEngine", lambda *_: pytest.fail("a fit began"))
    assert analysis.summary["holdout_accuracy"] > 0.6
    assert len(analysis.participants) == 3


def test_readings_on_several_threads_each_get_their_own_notes_and_warn_nobody(tmp_path, recwarn):
    for number in range(8):
        (tmp_path / f"{number}.csv").write_text(f"anchor,near,far\nx{number},X{number},y\n")
    with ThreadPoolExecutor(4) as pool:
        readings = pool.map(read_answers, sorted(tmp_path.iterdir()), repeat(ReadOptions()))
    for number, (answers, notes) in enumerate(readings):
        assert answers.account.notes == notes
        assert [f"'x{number}'" in note for note in notes] == [True]
    assert not recwarn
