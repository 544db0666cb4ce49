"""From pictures or texts to a table of features."""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearer.data.labels import name_some, sort_naturally
from nearer.errors import FitWarning, InputError
from nearer.networks.defaults import PICTURE_MODEL, TEXT_MODEL
from nearer.networks.stimuli import pictures_in, squared, texts_in

MAX_STIMULI = 500_000

_PICTURES_AT_ONCE, _TEXTS_AT_ONCE = 16, 64
_DIGITS = 5  # significant, which keeps the file short


class Listener(NamedTuple):
    """Where the user is told of a download, of a picture that was left out, and of progress."""

    say: Callable[[str], None]
    warn: Callable[[str], None]
    show: Callable[[str], None]


def extract_features(
    source: Any, model: str | PathLike[str] | None = None, layers: Sequence[int | str] | None = None
) -> pl.DataFrame:
    """Describe pictures or texts by a pretrained network. It needs the extra `features`.

    Parameters
    ----------
    source : path or sequence of str
        A folder of pictures, a file with a word or sentence on each line, or the texts themselves.
    model : str or path, optional
        A model on Hugging Face, which is downloaded once, or a folder that holds one.
    layers : sequence of int or "output", optional
        The layers, from 1, that each give a block of columns. By default, several.

    Returns
    -------
    polars.DataFrame
        The column `item`, and then the features. A broken picture is left out with a warning.

    Examples
    --------
    >>> table = nearer.extract_features("pictures/")
    >>> model = nearer.OrdinalEmbedding().fit(answers, features=table)
    """
    warn = partial(warnings.warn, category=FitWarning, stacklevel=3)
    listener = Listener(partial(print, file=sys.stderr), warn, lambda _: None)
    chosen = None if layers is None else list(map(str, np.ravel(layers)))
    return extract(source, None if model is None else str(model), chosen, listener)


def extract(
    source: Any, model: str | None, layers: Sequence[str] | None, listener: Listener
) -> pl.DataFrame:
    """Return the table of `extract_features`."""
    sees = isinstance(source, str | PathLike) and Path(source).is_dir()
    stimuli: dict[str, Any] = (
        pictures_in(Path(source), listener.warn) if sees else texts_in(source, listener.warn)
    )
    if len(stimuli) > MAX_STIMULI:
        raise InputError(f"{len(stimuli):,} items are too many. The limit is {MAX_STIMULI:,}.")
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError(
            "Making features needs PyTorch and Transformers. In nearer's folder, run: "
            'pip install ".[features]"'
        )
    from nearer.networks.hub import model_folder
    from nearer.networks.network import Network

    name = model or (PICTURE_MODEL if sees else TEXT_MODEL)
    network = Network(model_folder(name, listener.say), name, layers, sees=sees)
    if not sees and (unknown := network.unknown_texts(list(stimuli.values()))):
        listener.warn(
            f"The model does not know some letters of {name_some(np.array(unknown, object))}, "
            "so their features say little. Choose a model for their language."
        )
    # Texts of like length need little padding.
    order = list(stimuli) if sees else sorted(stimuli, key=len)
    size, parts = _PICTURES_AT_ONCE if sees else _TEXTS_AT_ONCE, []
    for begin in range(0, len(order), size):
        listener.show(f"Describing: {begin:,} of {len(order):,}")
        batch = {}
        for label in order[begin : begin + size]:
            try:
                batch[label] = squared(stimuli[label]) if sees else stimuli[label]
            except InputError as error:
                listener.warn(f"{str(error).rstrip('.')}. It is left out.")
        if batch:
            parts.append((list(batch), network.describe(list(batch.values()))))
    if not parts:
        raise InputError(f"None of the pictures in {source} could be read.")
    labels = [label for own, _ in parts for label in own]
    rank = {label: at for at, label in enumerate(labels)}
    rows, columns = [rank[label] for label in sort_naturally(labels)], dict[str, Any]()
    for block in list(parts[0][1]):
        values = np.vstack([blocks.pop(block) for _, blocks in parts])[rows]
        columns |= {f"{block}:{at}": column for at, column in enumerate(values.T)}
    table = pl.DataFrame({"item": sort_naturally(labels), **columns})
    return table.with_columns(pl.col(pl.Float32).round_sig_figs(_DIGITS))
