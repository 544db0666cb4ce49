"""Inputs that a fuzzer found. Each must be read, or refused with an `InputError`."""

import json

import numpy as np
import pytest
from scipy.io import savemat

import nearer

ODD = {"kind": "odd-one-out"}


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.json", "[[]]", {}),
        ("a.json", json.dumps([[["a", "b", "\ud800"], ["b", "c", "d"]]]), {}),
        ("a.csv", 'person,"[a, b, c]","[b, c, d]"\n', ODD),
        ("a.csv", 'item1,R3,tem1,R3,"\n",1e400,R3,R4,R3,i"\n",1,R3\r\n', ODD | {"raters": "R*"}),
    ],
)
def test_nonsense_is_refused(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    with pytest.raises(nearer.InputError):
        nearer.read(tmp_path / name, **options)


def test_half_an_emoji_is_spelled_out(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"anchor": "a", "near": "b", "far": "\ud83d"}]))
    assert nearer.read(tmp_path / "a.json").items.tolist() == ["\\ud83d", "a", "b"]


def test_too_few_of_nearers_own_columns_hold_no_lists(tmp_path):
    cells = [["anchor", "near", "rank1"], ["a", "b", "c"], ["a", "c", "[[1,2],[3]]"]]
    savemat(tmp_path / "a.mat", {"answers": np.array(cells, object)})
    with pytest.raises(nearer.InputError):
        nearer.read(tmp_path / "a.mat")
