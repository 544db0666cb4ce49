"""Every command and the main functions, on a small and a large simulated study. Prints Markdown."""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from differing_people import in_groups
from known_truth import observer
from processes import run
from timing import timed

import nearer
from nearer import theory
from nearer.design.simulation import simulate
from nearer.io.write.tidy import answers_table, points_table

STUDIES = [(23, 3, 1500, 12), (7000, 6, 1_400_000, 3000)]  # items, d, answers, people


def jobs(folder, n_items, dimension, count, n_people):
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

    def command(name, *arguments):
        words = [sys.executable, "-m", "nearer", name, *map(str, arguments)]
        return lambda: run(*words)

    table = truth.points @ random.standard_normal((dimension, 64))
    table += random.standard_normal(table.shape) * table.std()
    points_table(truth.items, table).write_csv(features := folder / "features.csv")
    points = model.embedding_[:, :dimension]
    distances = theory.gram_to_distances(points @ points.T)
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
        "theory.recover_distances": lambda: theory.recover_distances(
            theory.center_distances(distances)
        ),
        "theory.fisher_prediction": lambda: theory.fisher_prediction(points, n_answers=count),
    }


def main(folder):
    warnings.simplefilter("ignore", nearer.FitWarning)
    table_head("What", *(f"{n:,} items, {count:,} answers" for n, _, count, _ in STUDIES))
    for number in range(len(STUDIES)):
        (folder / str(number)).mkdir()
    columns = [jobs(folder / str(number), *study) for number, study in enumerate(STUDIES)]
    for name in columns[0]:
        table_row(f"`{name}`", *(f"{timed(own[name])[0]:.3g} s" for own in columns))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
