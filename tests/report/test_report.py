"""The report in headless Chromium, its figures and tables, and the folder that holds them."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from known_truth import unit_distances
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from reference import ROOT, study
from scipy.spatial.distance import pdist, squareform

import nearer
from nearer.io.arrays import as_answers

ODD_LABELS = ["<b>x</b>", "</script><script>throw 1", "$x^{$", "{{ 7 * 7 }}", "=1+1", "Müller"]


def labelled_study(n_items, dimension, count):
    labels = np.array([*ODD_LABELS, *(f"item{number}" for number in range(n_items - 6))], object)
    answers = as_answers(labels[study(n_items, dimension, count)[1]])
    return replace(
        answers, participant=np.array(["<i>p</i>", "q", "r"], object)[np.arange(count) % 3]
    )


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-component-update"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens an analysis's report. Any message or request fails the test."""
    page, troubles = browser.new_page(viewport={"width": 1280, "height": 1000}), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    address = (tmp_path / "report.html").as_uri()
    page.on(
        "request",
        lambda sent: (
            sent.url == address or sent.url.startswith("data:") or troubles.append(sent.url)
        ),
    )

    def open_report(analysis):
        analysis.save(tmp_path)
        page.goto(address)
        return page

    yield open_report
    page.close()
    assert not troubles


@pytest.mark.parametrize(("n_items", "dimension"), [(10, 1), (10, 2), (100, 3), (2000, 4)])
def test_the_map_responds_and_labels_stay_text(opened, n_items, dimension):
    analysis = nearer.analyse(labelled_study(n_items, dimension, max(40 * n_items, 3000)))
    page = opened(analysis)
    assert f"{n_items:,} items in {dimension} dimension" in page.inner_text("h1")
    assert "P1" in page.inner_text("table")
    assert "<i>p</i>" not in page.inner_text("body")
    assert page.locator("b, i").count() == 0
    assert page.locator(".panels img").count() == 4

    page.fill("#find", "<b>x</b>")
    expect(page.locator("#labels").get_by_text("<b>x</b>")).to_be_visible()
    nearest = analysis.neighbours(5).filter(item="<b>x</b>")["other"].to_list()
    expect(page.locator("#card span")).to_have_text(["<b>x</b>", *nearest])
    page.fill("#find", "")
    expect(page.locator("#card")).to_be_hidden()

    x, y = page.evaluate("pixel(labels.indexOf('item1'))")
    page.hover("canvas", position={"x": x, "y": y})
    expect(page.locator("#card")).to_be_visible()
    before = page.locator("canvas").screenshot()
    page.mouse.wheel(0, -100)
    page.wait_for_function("view.scaleX > home.scaleX")
    assert page.locator("canvas").screenshot() != before
    if dimension > 2:
        page.select_option("#up", "3")
        shown = page.evaluate("ys[labels.indexOf('item1')]")
        assert shown == pytest.approx(
            analysis.model.embedding_[analysis.model.items_ == "item1", 2][0]
            / analysis.summary["distance_unit"],
            rel=1e-5,
        )


def test_pictures(opened, tmp_path):
    answers, folder = nearer.read(ROOT / "examples" / "colours.csv"), tmp_path / "pictures"
    folder.mkdir()
    for name in answers.items[1:]:
        Image.new("RGB", (300, 200), name).save(folder / f"{name.upper()}.png")
    analysis = nearer.analyse(answers, images=folder)
    page = opened(analysis)
    expect(page.locator("#labels span")).to_have_text([answers.items[0]])
    page.wait_for_function("[...pictures.values()].every((picture) => picture.complete) && !isDue")
    analysis.figure().savefig(still := io.BytesIO())
    for drawing in (io.BytesIO(page.locator("canvas").screenshot()), still):
        pixels = np.asarray(Image.open(drawing).convert("RGB"), int)
        assert (np.abs(pixels - [255, 0, 0]).max(axis=2) < 10).sum() > 500

    (folder / "RED.png").write_text("no picture")
    with pytest.raises(nearer.InputError, match=r"RED\.png"):
        nearer.analyse(answers, images=folder)


@pytest.mark.parametrize("count", [1, 12])
def test_a_tiny_study_says_what_is_not_known(opened, count):
    page = opened(nearer.analyse(study(3, 2, count)[1]))
    assert "is not known" in page.inner_text(".finding")


def test_distance_tables_match_brute_force():
    analysis = nearer.analyse(study(25, 3, 4000)[1])
    points, table = analysis.uncertainty.points, analysis.distances()
    np.testing.assert_allclose(table["distance"], unit_distances(points))
    assert table["distance"].is_between(table["low"], table["high"]).all()
    nearest = squareform(pdist(points)).argsort()[:, 1:4]
    assert analysis.neighbours(3)["other"].cast(int).to_list() == nearest.ravel().tolist()


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_for_papers(tmp_path, kind, start):
    nearer.analyse(labelled_study(12, 2, 1000)).save(tmp_path, figures=kind)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.glob(f"*.{kind}")] == [start] * 5
    assert "'=1+1" in pl.read_csv(tmp_path / "distances.csv")["item"]


def test_only_results_of_an_earlier_fit_are_replaced_or_removed(run, tmp_path):
    colours, folder = ROOT / "examples" / "colours.csv", tmp_path / "map"
    folder.mkdir()
    (folder / "participants.csv").write_text("the lab's own")
    for name in ("report.html", "embedding.csv", "summary.json"):
        (folder / name).write_text("the lab's own")
        assert "not from an earlier fit" in run("fit", colours, "-o", folder)[0]
        (folder / name).unlink()
    assert not run("fit", colours, "-o", folder)[0]
    assert "report.html" in json.loads((folder / "summary.json").read_text())["outputs"]
    assert "overwrite an input" in run("distances", folder, "-o", folder / "embedding.csv")[0]
    assert not run("fit", colours, "-o", folder, "--no-report")[0]
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["embedding.csv", "model.npz", "participants.csv", "summary.json"]
    assert (folder / "participants.csv").read_text() == "the lab's own"
