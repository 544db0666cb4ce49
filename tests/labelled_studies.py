"""Simulated studies with awkward labels, and pictures for them."""

from dataclasses import replace

import numpy as np
from PIL import Image
from reference import study

from nearer.io.arrays import as_answers

ODD_LABELS = ["<b>x</b>", "</script><script>throw 1", "$$x^{$$", "{{ 7 * 7 }}", "=1+1", "Müller"]


def labelled_study(n_items, dimension, count, first=ODD_LABELS):
    others = (f"item{number}" for number in range(n_items - len(first)))
    answers = as_answers(np.array([*first, *others], object)[study(n_items, dimension, count)[1]])
    return replace(
        answers, participant=np.array(["<i>p</i>", "q", "r"], object)[np.arange(count) % 3]
    )


def pictures_for(items, folder):
    """Write a plain picture for each item, and return their colours."""
    folder.mkdir()
    colours = {item: (250, 25 * (at % 10), 25 * (at // 10)) for at, item in enumerate(items)}
    for item, colour in colours.items():
        Image.new("RGB", (60, 45), colour).save(folder / f"{item}.png")
    return colours


def count_overlaps(boxes):
    """Of rows (left, top, width, height), by brute force."""
    low, high = (boxes := np.array(boxes))[:, :2], boxes[:, :2] + boxes[:, 2:]
    shared = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    return int(np.triu((shared > 0.1).all(axis=2), 1).sum())
