"""Keeping a pool of chosen questions, from a map of the answers so far."""

import json
import secrets
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import Labels, positions
from nearer.design.asking import best_first
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.io.store.database import Database, StorageError
from nearer.io.store.export import stored_answers
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.fitting import fit
from nearer.server.background.progress import Progress, reason_for
from nearer.server.participants import PATIENCE
from nearer.server.results import CHOOSING, POOL, result_named
from nearer.server.study import Study
from nearer.workflow.features import with_features

_FIRST_PER_ITEM, _FIRST_WITH_FEATURES = 5, 2  # answers, before which a map tells too little
_GROWTH = 0.05  # of the answers, after which the map is fitted again
_EXPECTED_PER_ITEM, _MOST_EXPECTED = 10, 10_000  # questions that are asked from one pool
_AMPLE_ANSWERS, _AMPLE_PER_ITEM = 100_000, 200  # older ones would change the choice little
_SECONDS_AFTER_A_FAILURE = 10


class Chooser:
    """Refits the map when the answers have grown or the pool runs low, and refills the pool."""

    def __init__(self, study: Study) -> None:
        self._study, self._random = study, np.random.default_rng()
        self._ids = np.array(study.asked, np.int32)
        self._labels = np.array([study.items[own].label for own in study.asked], object)
        self._last: Progress | None = None
        self._is_warm, self._n_used = False, 0

    def step(self, database: Database) -> None:
        """Do whatever is due."""
        design, now, n_items = self._study.settings.design, Progress.of(database), len(self._ids)
        first = n_items * (_FIRST_WITH_FEATURES if self._study.features else _FIRST_PER_ITEM)
        if design.random_share == 1:
            return self._say(now, "All questions are random, as study.toml asks.", database)
        if now.n_answers < first:
            self._say(now, f"Questions are random until there are {first:,} answers.", database)
            return self._warm_up()
        size, used = database.one("SELECT pool_size, pool_used FROM study")
        last = self._last
        if (
            last
            and last.n_erased == now.n_erased
            and now.n_answers < (1 + _GROWTH) * last.n_answers
            and used < size / 2
        ):
            return None
        # It must last while the next one is made, at the pace at which the last one went.
        count = min(max(_EXPECTED_PER_ITEM * n_items, self._n_used), _MOST_EXPECTED)
        try:
            answers = stored_answers(database, max(_AMPLE_ANSWERS, _AMPLE_PER_ITEM * n_items))
            rows = self._chosen(answers, count) if answers else self._ids[:0]
        except StorageError:
            raise
        except Exception as error:
            self._say(now, f"Questions are random for now. {reason_for(error)}", database)
            return time.sleep(_SECONDS_AFTER_A_FAILURE)
        self._last, self._n_used = now, Progress.of(database).n_answers - now.n_answers
        status = f"Questions are chosen from the map as it was at {now.n_answers:,} answers."
        with database.writing():
            database.run(
                "UPDATE questions SET reserved = NULL WHERE reserved IS NOT NULL "
                "AND participant IN (SELECT id FROM participants WHERE seen < ?)",
                time.time() - PATIENCE,
            )
            if now.store({POOL: rows.tobytes(), CHOOSING: status}, database):
                query = (
                    "UPDATE study SET pool_name = ?, pool_kind = ?, pool_size = ?, pool_used = 0"
                )
                database.run(query, secrets.token_hex(8), str(design.asked_kind), len(rows))
        return None

    def _chosen(self, answers: Answers, count: int) -> NDArray[np.int32]:
        """Return rows of items' ids."""
        method = with_features(OrdinalEmbedding(), self._study.features, answers)
        questions = self._questions(answers, method, self._labels, count)
        places = positions(questions.items, self._labels)[questions.rows]
        return self._ids[places[(places >= 0).all(axis=1)]]  # none about an item that was removed

    def _questions(self, answers: Answers, method: Method, items: Labels, count: int) -> Answers:
        kind = str(self._study.settings.design.asked_kind)
        found = fit(answers, method, must_connect=False)
        return best_first(found, answers, count, self._random, items, kind)

    def _warm_up(self) -> None:
        """Compile the kernels on simulated answers, so that the first real ones need not wait."""
        if not self._is_warm:
            self._is_warm, kind = True, self._study.settings.design.asked_kind
            truth = paper_observer(*random_points(kind.width + 9, 2, self._random))
            answers = simulate(truth, 200, self._random, kinds=[kind])
            answers = replace(answers, participant=np.arange(200) % 4)  # type: ignore[arg-type]
            self._questions(answers, OrdinalEmbedding(), truth.items, 10)

    def _say(self, now: Progress, status: str, database: Database) -> None:
        if json.loads(result_named(CHOOSING, database) or "null") != status:
            with database.writing():
                now.store({CHOOSING: status}, database)
