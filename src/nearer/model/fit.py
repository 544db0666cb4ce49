"""The result of fitting: a map, and the record of how it was made."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import Kind
from nearer.data.labels import positions
from nearer.model.choice_model import Map
from nearer.model.feature_model import FeatureModel
from nearer.model.geometry import typical_distance

IDS_UNKNOWN = (
    "A saved model holds no participants' ids, and the participants.csv that was written with this "
    "one is not beside it. So the participants go by their pseudonyms."
)
EVERYONE_IS_NEW = (
    "The table of participants' ids that was written with this model is not beside it. So it "
    "predicts for everyone as for a new participant."
)


@dataclass(frozen=True, eq=False)
class Fit:
    """What every method returns."""

    map: Map
    dimension: int  # how many of the map's first axes are to be interpreted
    kinds: tuple[Kind, ...]  # of the answers
    loss: float  # the mean over answers, without any penalty
    stress: float  # the objective that was minimised, on cblearn's scale
    n_iterations: int
    converged: bool
    steps: tuple[str, ...]  # what was done, as sentences for a paper's methods section
    notes: tuple[str, ...] = ()  # warnings for the user
    # Whatever else the method found: arrays with a row for each item, or values that JSON can
    # hold. All are saved with the model, and the latter also go into the summary.
    # A detail whose name starts with "participant_" has an entry for each participant's id.
    details: Mapping[str, Any] = field(default_factory=dict)
    pseudonyms: Mapping[str, str] = field(default_factory=dict)  # for the participants' ids
    knows_participants: bool = True  # or else the details name them by their pseudonyms
    features: FeatureModel | None = None  # if the fit was given any

    def without_ids(self) -> Fit:
        """Return the fit as it may be shared, with pseudonyms in place of participants' ids."""
        if not self.knows_participants or not (ids := self.participants):
            return self
        names = self.pseudonyms or {own: f"P{number}" for number, own in enumerate(ids, 1)}
        return replace(self._renamed(names, are_ids=False), pseudonyms={})

    def with_ids(self, pseudonyms: Mapping[str, str]) -> Fit:
        """Undo `without_ids`, if these are the pseudonyms of all its participants."""
        ids = {pseudonym: own for own, pseudonym in pseudonyms.items()}
        if not set(ids) >= set(self.participants):
            return self
        return replace(self._renamed(ids, are_ids=True), pseudonyms=pseudonyms)

    @property
    def participants(self) -> list[str]:
        """Those whom the details name."""
        return list({name: None for own in self._by_participant().values() for name in own})

    def _by_participant(self) -> dict[str, Mapping[str, Any]]:
        details = self.details.items()
        return {name: own for name, own in details if name.startswith("participant_") and own}

    def _renamed(self, names: Mapping[str, str], *, are_ids: bool) -> Fit:
        renamed = {
            detail: dict(sorted((names[name], value) for name, value in own.items()))
            for detail, own in self._by_participant().items()
        }
        people = self.map.people and self.map.people.renamed(names, are_known=are_ids)
        return replace(
            self,
            map=replace(self.map, people=people),
            details={**self.details, **renamed},
            knows_participants=are_ids,
        )

    @property
    def leading_map(self) -> Map:
        """The map to interpret: without the further axes that only help a little to predict."""
        return replace(self.map.spatial, points=self.map.points[:, : self.dimension])

    @property
    def distance_unit(self) -> float:
        """The length on the leading map that tables of distances call 1.

        It is the root mean square distance of the judged items. Placing more does not change it.
        """
        own = self.details.get("distance_unit")
        return own or typical_distance(self.leading_map.points[~self.is_predicted])

    @property
    def is_predicted(self) -> NDArray[np.bool_]:
        """A mask of the items whose positions come from their features alone."""
        if (own := self.features) is None:
            return np.zeros(len(self.map.items), bool)
        return positions(self.map.items, own.items[own.is_predicted]) >= 0

    @property
    def item_details(self) -> dict[str, NDArray[Any]]:
        """The details that are arrays."""
        return {name: own for name, own in self.details.items() if isinstance(own, np.ndarray)}

    @property
    def plain_details(self) -> dict[str, Any]:
        """The details that JSON can hold."""
        return {name: own for name, own in self.details.items() if name not in self.item_details}

    @property
    def gram_factor(self) -> NDArray[np.float64]:
        """F with G = FF'. It is the map, unless the method found a G of higher rank."""
        return self.details.get("gram_factor", self.map.points)

    @property
    def dimension_curve(self) -> DimensionCurve | None:
        """How well each number of axes predicts, if the method measured that."""
        curve = self.details.get("dimension_curve")
        return curve and DimensionCurve(**curve | {"log_losses": tuple(curve["log_losses"])})


class DimensionCurve(NamedTuple):
    """How well the first 1, 2, ... axes of a map predict further answers."""

    dimension: int  # as many as the answers show, or as were asked for
    log_losses: tuple[float, ...]
    log_loss_at_chance: float
    is_held_out: bool  # as in models of 0.1.0; or else the posterior expects these losses
    is_binding: bool  # whether the dimension was left to the method
