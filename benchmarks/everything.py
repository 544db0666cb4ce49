"""Commands and public functions, on a small and a large simulated study. Prints Markdown.

python benchmarks/everything.py [studies] [others]

`others` needs the extra `features`. Scales, the server, `nearer paper` and `NuclearPGD` have
scripts of their own.
"""

import argparse
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from differing_people import in_groups
from known_truth import observer
from PIL import Image
from processes import run
from timing import timed

import nearer
from nearer import theory
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.io.write.tidy import answers_table, points_table

STUDIES = [(23, 3, 1500, 12), (7000, 6, 1_400_000, 3000)]  # items, d, answers, people
MOST_PICTURES, MOST_FOR_COVARIANCE = 500, 800  # the second is near its limit


def command(name, *arguments):
    words = [sys.executable, "-m", "nearer", name, *map(str, arguments)]
    return lambda: run(*words)


def studies(folder, n_items, dimension, count, n_people):
    random = np.random.default_rng(7)
    truth = observer("ratio", n_items, dimension, random)
    whole = replace(
        simulate(truth, count, random), participant=random.integers(n_people, size=count)
    )
    whole = in_groups(whole, np.arange(len(whole.participant.labels)) % 2)
    earlier = whole[(whole.rows % 10 > 0).all(axis=1)]
    file, old, saved, out = (folder / name for name in ("a.csv", "old.npz", "map", "out.csv"))
    answers_table(whole).write_csv(file)
    answers = nearer.read(file)
    model, smaller = (nearer.OrdinalEmbedding().fit(own) for own in (answers, earlier))
    smaller.save(old)

    table = truth.points @ random.standard_normal((dimension, 64))
    table += random.standard_normal(table.shape) * table.std()
    points_table(truth.items, table).write_csv(features := folder / "features.csv")
    return {
        "nearer fit": command("fit", file, "-o", saved),
        "nearer fit --no-report": command("fit", file, "--no-report", "-o", saved),
        "nearer fit --features": command("fit", file, "--features", features, "-o", folder / "f"),
        "nearer score": command("score", file, "--features", features),
        "nearer compare": command("compare", file, "--by", "group", "-o", folder / "compared"),
        "nearer convert": command("convert", file, "-o", out),
        "nearer predict": command("predict", saved, file, "-o", out),
        "nearer ask": command("ask", file, "-o", out),
        "nearer ask --items": command(
            "ask", "--items", n_items, "--count", 20 * n_items, "-o", out
        ),
        "nearer plan": command("plan", file),
        "nearer plan --items": command("plan", "--items", n_items),
        "nearer place": command("place", old, file, "-o", folder / "placed"),
        "nearer distances --nearest 10": command("distances", saved, "--nearest", 10, "-o", out),
        "nearer simulate": command("simulate", "--items", n_items, "--answers", count, "-o", out),
        "read": lambda: nearer.read(file),
        "OrdinalEmbedding.fit": lambda: nearer.OrdinalEmbedding().fit(answers),
        "OrdinalEmbedding.fit, with features": lambda: nearer.OrdinalEmbedding().fit(
            answers, features=features
        ),
        "score_features": lambda: nearer.score_features(features, answers),
        "SparseEmbedding.fit": lambda: nearer.SparseEmbedding().fit(answers),
        "IndividualEmbedding.fit": lambda: nearer.IndividualEmbedding().fit(answers),
        "compare": lambda: nearer.compare(answers),
        **{
            f"{name}.fit": lambda name=name: getattr(nearer, name)(dimension).fit(answers)
            for name in ("STE", "TSTE", "CKL", "GNMDS", "SOE", "RankPGD")
        },
        "predict": lambda: model.predict(answers),
        "choice_probabilities": lambda: model.choice_probabilities(answers),
        "score": lambda: model.score(answers),
        "place": lambda: smaller.place(answers),
        "save, load": lambda: (model.save(folder / "m.npz"), nearer.load(folder / "m.npz")),
        "sample_embeddings": lambda: nearer.sample_embeddings(model, answers),
        "next_questions": lambda: nearer.next_questions(model, answers),
        "analyse, html": lambda: nearer.analyse(answers, model).html(),
    }


def others(folder, n_items, dimension, count, _):
    """What needs no study's answers. The paper's model is the truth."""
    random = np.random.default_rng(7)
    truth = paper_observer(*random_points(n_items, dimension, random), 1)
    points, held_out = truth.points, simulate(truth, count, random)
    rough, gram = points + 0.1 * random.standard_normal(points.shape), points @ points.T
    distances = theory.gram_to_distances(gram)
    centred, operator = theory.center_distances(distances), theory.DistanceOperator(n_items)
    model = nearer.STE(dimension).fit(simulate(truth, count, random))
    setting = {"n_items": n_items, "radius": float(n_items), "max_diagonal": 4.0}
    (words := folder / "words.txt").write_text("".join(f"item {at}\n" for at in range(n_items)))
    (pictures := folder / "pictures").mkdir()
    for at in range(min(n_items, MOST_PICTURES)):
        Image.fromarray(random.integers(256, size=(64, 64, 3), dtype=np.uint8)).save(
            pictures / f"{at}.png"
        )
    calls = {
        "gram_to_distances": (gram,),
        "distances_to_gram": (distances,),
        "split_distances": (distances,),
        "center_distances": (distances,),
        "recover_distances": (centred,),
        "gram_error": (rough, points),
        "centered_distance_error": (rough, points),
        "procrustes_error": (rough, points),
        "true_risk": (rough, points),
        "bayes_error": (points,),
        "excess_risk_of_guessing": (points,),
        "fisher_prediction": (points, count),
    }
    return {
        "nearer features, texts": command("features", words, "-o", folder / "f.csv"),
        f"nearer features, at most {MOST_PICTURES} pictures": command(
            "features", pictures, "-o", folder / "f.csv"
        ),
        **{f"theory.{name}": partial(getattr(theory, name), *own) for name, own in calls.items()},
        f"theory.fisher_covariance, at most {MOST_FOR_COVARIANCE} items": lambda: (
            theory.fisher_covariance(points[:MOST_FOR_COVARIANCE], count)
        ),
        "theory.DistanceOperator.normal": lambda: operator.normal(distances),
        "theory.answers_needed": lambda: theory.answers_needed(
            theory.prediction_bound, 0.1, **setting
        ),
        "theory.probability_certificate": lambda: theory.probability_certificate(
            model, held_out, radius=float(n_items)
        ),
    }


def main():
    sections = {each.__name__: each for each in (studies, others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    warnings.simplefilter("ignore", nearer.FitWarning)
    for section in parser.parse_args().sections:
        table_head("What", *(f"{n:,} items, {count:,} answers" for n, _, count, _ in STUDIES))
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            columns = [
                sections[section](Path(folder), *study)
                for folder, study in zip((small, large), STUDIES, strict=True)
            ]
            for name in columns[0]:
                table_row(f"`{name}`", *(f"{timed(own[name])[0]:.3g} s" for own in columns))


if __name__ == "__main__":
    main()
