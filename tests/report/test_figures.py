"""Figures for a paper: every label is there or is counted, and none covers another."""

import io
import re
import warnings

import numpy as np
import pytest
from labelled_studies import count_overlaps, labelled_study, pictures_for
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.offsetbox import AnnotationBbox
from PIL import Image
from reference import study

import nearer
from nearer.report.short_labels import LONGEST_LABEL, short_labels


def labels_in(figure, among):
    figure.draw_without_rendering()
    texts = [own for own in figure.axes[0].texts if own.get_text() in among]
    return [own.get_text() for own in texts], [own.get_window_extent().bounds for own in texts]


@pytest.mark.parametrize(("n_items", "dimension"), [(10, 1), (100, 1), (36, 2), (100, 3), (600, 2)])
def test_labels_are_all_shown_or_counted(n_items, dimension):
    answers = labelled_study(n_items, dimension, 30 * n_items).bare()
    figure = nearer.analyse(answers, nearer.OrdinalEmbedding(dimension)).figure()
    shown, boxes = labels_in(figure, set(answers.items))
    assert count_overlaps(np.add(boxes, [0, 1, 0, -2])) == 0  # a line of text has blank edges
    remarks = [own.get_text() for own in figure.axes[0].texts if "labelled" in own.get_text()]
    if n_items <= 100:
        assert (sorted(shown), remarks) == (sorted(answers.items), [])
    else:
        assert remarks == [f"{len(shown)} of 600 items are labelled"]


def test_a_far_label_has_a_line_to_its_own_dot():
    analysis = nearer.analyse(labelled_study(100, 2, 3000).bare(), nearer.OrdinalEmbedding(2))
    (axes,), items = (figure := analysis.figure()).axes, analysis.model.items_.tolist()
    dots = axes.transData.transform(analysis.model.embedding_ / analysis.summary["distance_unit"])
    lines = np.array([axes.transData.transform(own) for own in axes.collections[-1].get_segments()])
    n_far = 0
    for label, (x, y, w, h) in zip(*labels_in(figure, items), strict=True):
        dot, box = dots[items.index(label)], ([x, y], [x + w, y + h])
        if np.linalg.norm(dot.clip(*box) - dot) > 16:
            start, end = lines[np.linalg.norm(lines[:, 0] - dot, axis=1).argmin()]
            assert start == pytest.approx(dot, abs=0.1)
            assert np.linalg.norm(end.clip(*box) - end) < 5
            n_far += 1
    assert n_far > 5


def test_pictures_are_all_drawn(tmp_path):
    answers = nearer.read(study(62, 2, 2000)[1])
    colours = pictures_for(answers.items.tolist(), tmp_path / "pictures")
    figure = nearer.analyse(
        answers, nearer.OrdinalEmbedding(2), images=tmp_path / "pictures"
    ).figure()
    figure.savefig(file := io.BytesIO(), dpi=100)
    drawn = [own.get_window_extent().bounds for own in figure.findobj(AnnotationBbox)]
    assert (len(drawn), count_overlaps(drawn)) == (62, 0)
    pixels = np.asarray(Image.open(file).convert("RGB"), int)
    for colour in colours.values():
        assert (np.abs(pixels - colour).max(axis=2) < 10).sum() > 400

    (tmp_path / "pictures" / "7.png").write_text("no picture")
    with pytest.raises(nearer.InputError, match=r"7\.png"):
        nearer.analyse(answers, images=tmp_path / "pictures")


def test_wide_regions_never_turn_the_map_dark():
    nearer.analyse(study(250, 2, 500)[1], nearer.OrdinalEmbedding(2)).figure().savefig(
        file := io.BytesIO()
    )
    pixels = np.asarray(Image.open(file).convert("L"))
    assert np.median(pixels[tuple(slice(own * 2 // 5, own * 3 // 5) for own in pixels.shape)]) > 195


def test_chinese_japanese_and_korean_labels_print():
    if not any(
        FT2Font(own).get_char_index(ord("고"))
        for own in font_manager.findSystemFonts()
        if own[-4:] in (".ttc", ".ttf", ".otf")
    ):
        pytest.skip("No CJK font is installed")
    figure = nearer.analyse(
        labelled_study(8, 2, 300, ["赤い林檎", "고양이", "苹果"]).bare()
    ).figure()
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each glyph that it lacks
        for kind in ("png", "pdf", "svg"):
            figure.savefig(io.BytesIO(), format=kind)


def test_a_character_that_no_font_has_is_named():
    analysis = nearer.analyse(labelled_study(8, 2, 300, ["\U0010fff0"]).bare())
    with (
        warnings.catch_warnings(action="ignore"),
        pytest.warns(nearer.FitWarning, match="No installed font"),
    ):
        analysis.figure()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["red", "3/4", "1.5"], ["red", "3/4", "1.5"]),
        (["C:\\lab\\img\\cat.JPG", "C:\\lab\\img\\dog.jpg"], ["cat", "dog"]),
        (["a/b/big/1.png", "a/b/small/1.png"], ["big/1", "small/1"]),
        (["cat.png", "cat.wav"], ["cat.png", "cat.wav"]),
        (
            [f"img/final_stimulus_{own}_front_view.png" for own in (1, 2, 3)],
            ["1", "2", "3"],
        ),
    ],
)
def test_paths_are_cut_to_what_tells_them_apart(labels, expected):
    assert short_labels(np.array(labels, object)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_short_labels_stay_distinct(seed):
    random = np.random.default_rng(seed)
    stem = "".join(random.choice(list("ab_/ ."), 60))
    places = random.integers(60, size=12)
    labels = sorted({f"{stem[:at]}{number}{stem[at:]}" for number, at in enumerate(places)})
    found = short_labels(np.array(labels, object))
    assert len(set(found)) == len(labels)
    assert np.mean([len(re.sub("…", "", own)) <= LONGEST_LABEL for own in found]) > 0.7
