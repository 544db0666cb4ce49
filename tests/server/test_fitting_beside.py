"""Chosen questions and the dashboard, with the processes that fit."""

from collections import Counter
from random import Random

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from serving import WORDS, Process, texts, until, write_study

import nearer
from nearer.io.store.location import open_database
from nearer.server.background.choosing import Chooser
from nearer.server.study import open_study

CARELESS = "<b>careless</b>"


def on_a_line(question):
    anchor, left, right = map(WORDS.index, texts(question))
    return [int(abs(anchor - right - 0.1) < abs(anchor - left - 0.1))]


def choose(server):
    study, _ = open_study(server.folder, None, [], None)
    with open_database(server.folder) as database:
        Chooser(study).step(database)


def open_rows(server):
    with open_database(server.folder) as database:
        return database.run("SELECT items, sampler FROM questions WHERE choice IS NULL")


def test_chosen_questions_are_never_shared_and_random_ones_fill_in(serve, database):
    server = serve(database=database, design={"questions_per_person": 70})
    server.person().finish(on_a_line)
    for _ in range(2):  # the second pool repeats some that are still open
        choose(server)
        for _ in range(3):
            server.person().questions(50)
    chosen = [row.split(",") for row, sampler in open_rows(server) if sampler == "adaptive"]
    assert 150 < len(chosen) < 290
    assert max(Counter((anchor, *sorted(options)) for anchor, *options in chosen).values()) == 1
    before = len(open_rows(server))
    assert [len(server.person().questions(50)) for _ in range(8)] == [50] * 8
    assert {sampler for _, sampler in open_rows(server)[before + 350 :]} == {"random"}


def test_features_let_choosing_start_sooner(serve, tmp_path):
    pl.DataFrame({"item": WORDS, "x": range(12), "y": np.arange(12) % 5}).write_csv(
        tmp_path / "features.csv"
    )
    for top, is_chosen in ((None, False), ({"features": ["../features.csv"]}, True)):
        server = serve(top=top, design={"questions_per_person": 30})
        server.person("P1").finish(on_a_line)
        choose(server)
        server.person().questions(30)
        assert ("adaptive" in dict(open_rows(server)).values()) == is_chosen


def test_questions_stay_random_if_the_fit_fails(serve, monkeypatch):
    monkeypatch.setattr("nearer.server.background.choosing.fit", lambda *_, **__: 1 / 0)
    monkeypatch.setattr("nearer.server.background.choosing._SECONDS_AFTER_A_FAILURE", 0)
    (server := serve(design={"questions_per_person": 70})).person().finish()
    choose(server)
    assert "The fit failed" in server.status()["choosing"]
    assert len(server.person().finish()) == 70
    assert set(nearer.read(server.folder).sampler.tolist()) == {"random"}


@pytest.fixture
def running(tmp_path):
    design = {"questions_per_person": 70, "attention_checks": 6, "random_share": 0.4}
    server = Process(write_study(tmp_path / "study", design=design))
    yield server
    server.stop()


def test_a_researcher_watches_pauses_downloads_erases_and_fits(running, visit, run, tmp_path):
    page, random = visit(running.dashboard), Random(0)
    expect(page.locator("#answers")).to_have_text("0")
    running.person("P0").finish(on_a_line)
    until(lambda: "are chosen" in (running.status()["choosing"] or ""))
    for number in range(1, 6):
        running.person(f"P{number}").finish(on_a_line)
    running.person(CARELESS).finish(
        lambda own: [int(random.random() < 0.1) or 1 - on_a_line(own)[0]]
    )
    expect(page.locator("#notes")).to_contain_text("From 448 answers.", timeout=180_000)
    expect(page.locator("#finished")).to_have_text("7")
    assert float(page.locator("#accuracy").inner_text()[:-1]) > 70
    expect(page.locator("[id='map.svg']")).to_have_js_property("complete", True)
    assert page.locator("[id='map.svg']").evaluate("own => own.naturalWidth") > 0
    expect(page.locator("#error")).not_to_contain_text("beats guessing")
    expect(page.locator("#gain")).to_contain_text("points", timeout=180_000)
    flagged = page.locator("tbody tr").first
    expect(flagged).to_contain_text(CARELESS)
    expect(flagged.locator("small")).to_contain_text("attention checks")

    for label, state, status in (("Pause", "paused", 503), ("Close", "closed", 403)):
        page.get_by_role("button", name=label).press("Enter")
        expect(page.locator("#state")).to_have_text(state)
        assert running.arrive().status_code == status
    for name in ("report", "answers"):
        with page.expect_download() as download:
            page.get_by_text(f"Download the {name}").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert "word 11" in (tmp_path / "report.html").read_text()
    downloaded = nearer.read(tmp_path / "answers.csv")
    assert np.array_equal(downloaded.rows, nearer.read(running.folder).rows)
    assert 0.3 < np.mean(downloaded.sampler == "adaptive") < 0.7

    flagged.get_by_role("button").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator("#answers")).to_have_text("384")
    page.fill("#find", "p3")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert not run("fit", running.folder, "--no-report", "-o", "map")[0]
    axis = dict(pl.read_csv(tmp_path / "map" / "embedding.csv")["item", "dim1"].rows())
    assert abs(np.corrcoef([axis[own] for own in WORDS], range(12))[0, 1]) > 0.95
