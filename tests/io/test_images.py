"""Thumbnails of pictures with more than eight bits."""

import io

import numpy as np
import pytest
from PIL import Image

from nearer.io.images import thumbnails


@pytest.mark.parametrize(
    ("dtype", "white"),
    [("f4", 1), ("f4", 255), ("f4", 1e-3), ("u2", 4095), ("u2", 65535), ("i4", 2**31 - 1)],
)
def test_a_ramp_from_black_to_white_stays_one(tmp_path, dtype, white):
    ramp = np.tile(np.linspace(0, 1, 64), (64, 1))
    Image.fromarray((white * ramp).astype(dtype)).save(tmp_path / "a.tif")
    thumbnail = Image.open(io.BytesIO(thumbnails(tmp_path, np.array(["a"], object))[0]))
    np.testing.assert_allclose(np.asarray(thumbnail.convert("L")) / 255, ramp, atol=0.04)
