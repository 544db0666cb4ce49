"""How each participant sees a shared map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import as_text


@dataclass(frozen=True, eq=False)
class People:
    """Participants' views of a map: a weight on each axis, and a sharpness.

    A participant's squared distance is the weighted sum of the squared gaps along the axes. Their
    sharpness multiplies its transform. Anyone else has weights and a sharpness of 1.
    """

    names: tuple[str, ...]
    weights: NDArray[np.float64]  # a row for each name, and a column for each axis
    sharpness: NDArray[np.float64]
    are_known: bool = True  # or else the names are pseudonyms, which match no row of answers

    def rows_of(self, answers: Answers) -> NDArray[np.intp]:
        """Return the position of each row's participant among the names, or -1."""
        if answers.participant is None or not self.are_known:
            return np.full(len(answers), -1)
        places = {name: at for at, name in enumerate(self.names)}
        labels = answers.participant.labels.tolist()
        found = [places.get(as_text(label), -1) for label in labels]
        return np.array([*found, -1])[answers.participant.codes]

    def views(self, width: int) -> NDArray[np.float64]:
        """Return the first `width` weights and the sharpness of each, and last of anyone else."""
        table = np.ones((len(self.names) + 1, width + 1))
        table[:-1, : min(width, self.weights.shape[1])] = self.weights[:, :width]
        table[:-1, -1] = self.sharpness
        return table

    def renamed(self, names: Mapping[str, str], *, are_known: bool) -> People:
        """Return them under other names, and in the order of those, which hides the old order."""
        new = [names[own] for own in self.names]
        order = sorted(range(len(new)), key=new.__getitem__)
        return People(tuple(sorted(new)), self.weights[order], self.sharpness[order], are_known)

    def with_even_weights(self) -> People:
        """Return people who keep their sharpness, but all weigh the axes alike."""
        return replace(self, weights=np.ones_like(self.weights))
