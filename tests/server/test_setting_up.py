"""Making a study, and what `nearer serve` says of faulty ones."""

import shutil
import socket
from pathlib import Path

import polars as pl
import pytest
from serving import SHAPES, texts, write_study

from nearer.cli.inputs import materials
from nearer.server.settings import Design, Recruiting
from nearer.server.study import open_study


def test_a_new_study_has_the_documented_defaults_and_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SHAPES, 'my "pictures"')
    study, _ = open_study(Path("lab/study"), Path('my "pictures"'), [], None)
    assert (study.settings.design, study.settings.recruiting) == (Design(), Recruiting())
    assert len(study.asked) == 24
    assert (study.folder / "study.db").stat().st_mode & 0o077 == 0
    monkeypatch.chdir("lab")
    again, notes = open_study(Path("study"), None, [], None)
    assert (again.items, again.secret, notes) == (study.items, study.secret, [])


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        (
            {"design": {"peple": 5}},
            "design.peple: there is no such setting here (is people meant?)",
        ),
        ({"recruiting": {"completion_code": 123}}, "it must be text in quotes"),
        ({"design": {"people": "ten"}}, "design.people: Input should be a valid integer"),
        ({"design": {"kind": "pairs"}}, "kind of question must be"),
        ({"design": {"kind": "rank-2-of-12"}}, "needs 13 items"),
        ({"design": {"attention_checks": 7}}, "more than the 6 questions"),
        ({"recruiting": {"redirect": "javascript:alert(1)"}}, "starts with https://"),
        ({"recruiting": {"redirect": "https://a.invalid/{who}"}}, "redirect has {who}"),
        ({"top": {"features": "none.csv"}}, "none.csv"),
    ],
)
def test_faulty_settings_are_named(run, tmp_path, sections, cause):
    assert cause in run("serve", write_study(tmp_path / "study", **sections), "--port", 0)[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": b"x"}, "has no pictures, sounds or videos"),
        ({"a.wav": b"x", "b.wav": b"y"}, "needs 3 items"),
        ({"a.tif": b"x"}, "Not all browsers can show 'a.tif'"),
        ({"a.wav": b"x", "b.wav": b"y", "c.png": b""}, "must not be empty"),
        ({"a.wav": b"x", "b.wav": b"y", "c.png": b"no picture"}, "c.png"),
    ],
)
def test_faulty_items_are_named_and_make_no_study(run, tmp_path, files, cause):
    (tmp_path / "items").mkdir()
    for name, content in files.items():
        (tmp_path / "items" / name).write_bytes(content)
    assert cause in run("serve", "study", "--items", "items", "--port", 0)[0]
    assert not (tmp_path / "study").exists()


def test_other_mistakes_are_named(run, serve):
    assert "no study yet" in run("serve", "nowhere", "--port", 0)[0]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in run("serve", "study", "--port", taken.getsockname()[1])[0]
    serve()
    assert "with other items" in run("serve", "study", "--items", SHAPES, "--port", 0)[0]
    assert "has no answers yet" in run("fit", "study")[0]


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        (["3 apples", "12 pears", "40 figs"], None),
        (['"No," she said', "Yes, please", "maybe; later"], None),
        (["My words", "", "Word", "a", "b", "c"], ["a", "b", "c"]),
        (["1 apple", "2 pear", "3 fig"], ["apple", "pear", "fig"]),
        (["item", '"a, b"', "", "c ", "d"], ["a, b", "c", "d"]),
    ],
)
def test_texts_are_shown_as_they_were_meant(serve, lines, shown):
    assert set(texts(serve(lines).person().questions(1)[0])) == set(shown or lines)


def test_a_study_keeps_its_own_features(tmp_path):
    rows = (f"{path.stem},{at},{at % 6}\n" for at, path in enumerate(sorted(SHAPES.iterdir())))
    (table := tmp_path / "table.csv").write_text("item,x,y\n" + "".join(rows))
    content = table.read_bytes()
    for _ in range(2):
        open_study(tmp_path / "study", SHAPES, [table], None)
    table.unlink()
    study, _ = open_study(tmp_path / "study", None, [], None)
    assert [path.read_bytes() for path in study.features] == [content]


def test_ask_and_serve_find_the_same_files(run, tmp_path):
    shutil.copytree(SHAPES, tmp_path / "pictures" / "within")
    (tmp_path / "pictures" / "Thumbs.db").write_text("x")
    run("ask", "--items", "pictures", "-o", "questions.csv")
    study, _ = open_study(tmp_path / "study", tmp_path / "pictures", [], None)
    labels = {own.label for own in study.items.values()}
    assert set(pl.read_csv("questions.csv")["anchor"]) == labels


def test_a_studys_pictures_serve_also_when_it_is_pooled_with_a_file(tmp_path):
    for name in ("one", "other"):
        open_study(tmp_path / name, SHAPES, [], None)
    (file := tmp_path / "more.csv").touch()
    pictures = materials([file, tmp_path / "one"], None)[1]
    assert len(list(pictures.iterdir())) == len(list(SHAPES.iterdir()))
    assert materials([tmp_path / "one", tmp_path / "other"], None) == (None, None)
