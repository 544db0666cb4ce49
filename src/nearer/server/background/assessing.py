"""What the dashboard shows of the answers so far. It is the analysis of `nearer fit`."""

import io
import time
from contextlib import suppress
from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.connectivity import answered_part
from nearer.design.planning import plan
from nearer.engine.workers import THIS_PROCESS
from nearer.errors import InputError
from nearer.io.store.database import Database, StorageError
from nearer.io.store.export import stored_answers
from nearer.io.store.materials import pictures_of
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.report.figures.style import save_figure
from nearer.report.summary import warning_of_chance
from nearer.server.background.progress import Progress, reason_for
from nearer.server.results import ASSESSMENT, FORECAST, LEARNING, MAP, REPORT
from nearer.server.study import Study
from nearer.workflow.features import with_features
from nearer.workflow.study import item_pictures, run_study

_LEAST_PER_ITEM, _LONGEST_REST, _GROWTH = 3, 60, 1.1


class Assessor:
    """Analyses the study when it has changed, and rests as long as that took."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._last: Progress | None = None
        self._last_forecast: Progress | None = None

    def step(self, database: Database) -> None:
        """Do whatever is due."""
        if (now := Progress.of(database)) == self._last:
            return
        began, least = time.monotonic(), _LEAST_PER_ITEM * len(self._study.asked)
        answers = stored_answers(database) if now.n_answers >= least else None
        results = _without_a_map(now, f"The map appears at {least:,} answers.")
        try:
            if answers:
                answers = answered_part(answers, must_connect=False)[0]
                method = with_features(
                    OrdinalEmbedding(random_state=0), self._study.features, answers
                )
                self._publish(now, self._analysed(answers, method), database)
                results = self._forecast(now, answers, method)
        except StorageError:
            raise
        except Exception as error:
            results = _without_a_map(now, f"There is no map yet. {reason_for(error)}")
        self._publish(now, results, database)
        self._last = now
        time.sleep(min(time.monotonic() - began, _LONGEST_REST))

    @staticmethod
    def _publish(now: Progress, results: dict[str, Any], database: Database) -> None:
        with database.writing():
            now.store(results, database)

    def _forecast(self, now: Progress, answers: Answers, method: Method) -> dict[str, Any]:
        """It takes longer than all the rest, so it comes last, and only after some growth."""
        last = self._last_forecast
        if last and last.n_erased == now.n_erased and now.n_answers < _GROWTH * last.n_answers:
            return {}
        self._last_forecast = now
        return {FORECAST: _gain_from_doubling(answers, method)}

    def _analysed(self, answers: Answers, method: Method) -> dict[str, Any]:
        pictures = item_pictures(pictures_of(self._study.folder), answers.items, method)
        analysis = run_study(
            answers, method, None, False, pictures, measures_saving=False, for_report=True
        )
        summary, people = analysis.summary, analysis.participants
        results: dict[str, Any] = {REPORT: analysis.html().encode(errors="replace")}
        for name in (MAP, LEARNING):
            with suppress(InputError):  # too few answers for that figure
                save_figure(analysis.figure(name.removesuffix(".svg")), "svg", file := io.BytesIO())
                results[name] = file.getvalue()
        flagged = (
            []
            if people is None
            else people.filter("flagged").select("participant", "reason").rows()
        )
        results[ASSESSMENT] = {
            "n_answers": len(answers),
            "made": time.time(),
            "figures": [name for name in (MAP, LEARNING) if name in results],
            "accuracy": summary["holdout_accuracy"],
            "at_least": summary["holdout_accuracy_lower_bound"],
            "chance": summary["chance_accuracy"],
            "notes": warning_of_chance(summary),
            "flags": dict(flagged),
        }
        return results


def _without_a_map(now: Progress, why: str) -> dict[str, Any]:
    return {ASSESSMENT: {"n_answers": now.n_answers, "figures": [], "notes": [why], "flags": {}}}


def _gain_from_doubling(answers: Answers, method: Method) -> dict[str, float] | None:
    """Return the rise in accuracy, and the map's error now and then, as `nearer plan` has them."""
    with suppress(InputError):  # the answers are no basis for that yet
        budgets = [len(answers), 2 * len(answers)]
        now, then = plan(
            answers, budgets, np.random.default_rng(0), THIS_PROCESS, method.features
        ).to_dicts()
        gain = max(then["accuracy"] - now["accuracy"], 0)
        return {"accuracy": gain, "error_now": now["map_error"], "error_then": then["map_error"]}
    return None
