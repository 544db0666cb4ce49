"""Features from real pretrained networks, which are downloaded on the first run."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist

import nearer
from nearer.networks.stimuli import squared

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `features`")


def nearest(table):
    distances = cdist(*[table.drop("item").to_numpy()] * 2) + 1e9 * np.eye(len(table))
    return dict(zip(table["item"], table["item"].gather(distances.argmin(axis=1)), strict=True))


@needs_extra
def test_like_pictures_get_like_features_and_a_broken_one_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    for shape in ("ellipse", "rectangle"):
        for size in (70, 80):
            image = Image.new("RGBA", (100, size + 20))
            getattr(ImageDraw.Draw(image), shape)((10, 10, size, size), "red")
            image.save(f"pictures/{shape}{size}.png")
    Path("pictures/broken.jpg").write_text("no picture")
    command = [sys.executable, "-m", "nearer", "features", "pictures", "-o", "features.csv"]
    notes = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    table = pl.read_csv("features.csv")
    assert table.shape == (4, 1 + 5 * 384)
    assert "broken.jpg" in notes
    assert notes.splitlines()[-1].startswith("Wrote")  # no library complains at exit
    assert all(item[:-2] == other[:-2] for item, other in nearest(table).items())


@needs_extra
def test_like_words_get_like_features_whatever_shares_their_batch():
    words = ["cat", "dog", "fire_truck", "ambulance", "A long sentence about fruit.", "apples"]
    table = nearer.extract_features(words, SMALL)
    assert {frozenset(pair) for pair in nearest(table).items()} == {
        frozenset(words[at : at + 2]) for at in (0, 2, 4)
    }
    alone = nearer.extract_features(["cat"], SMALL, ["output", 3])
    assert alone.columns == table.columns
    np.testing.assert_allclose(alone.drop("item"), table.filter(item="cat").drop("item"), atol=1e-3)


@needs_extra
def test_a_model_or_layer_that_does_not_suit_is_named(tmp_path):
    with pytest.raises(nearer.InputError, match="layers 1 to 6"):
        nearer.extract_features(["cat"], SMALL, [7])
    with pytest.raises(nearer.InputError, match="Cannot load the model"):
        nearer.extract_features(["cat"], tmp_path)
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    with pytest.raises(nearer.InputError, match="does not take pictures"):
        nearer.extract_features(tmp_path, SMALL)


@needs_extra
def test_without_a_network_or_a_model_the_error_says_what_to_do(tmp_path):
    (words := tmp_path / "words.txt").write_text("cat\ndog\n")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "nearer", "features", words]
    done = subprocess.run(command, env=offline, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: The model")
    assert "--model DIR" in done.stderr


def test_a_thin_picture_is_padded(tmp_path):
    Image.new("RGB", (3000, 1), "red").save(tmp_path / "thin.png")
    assert squared(tmp_path / "thin.png").size == (512, 512)


@needs_extra
def test_texts_that_the_model_cannot_read_are_named():
    with pytest.warns(nearer.FitWarning, match="letters of '🐶'"):
        nearer.extract_features(["dog", "🐶"], SMALL)


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("nearer.networks.extraction.find_spec", lambda _: None)
    with pytest.raises(nearer.InputError, match=r"\[features\]"):
        nearer.extract_features(["cat"])
