"""The default method beside cblearn on real answers. Prints Markdown tables.

python benchmarks/default_on_real.py [curves] [kinds] [search] [--splits N] [--figure FILE]
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from against_cblearn import table_head, table_row
from peer import HERE, peer_maps, peer_python
from studies import REAL_SETS, accuracy_of, split
from timing import timed

import nearer
from nearer.model import transforms
from nearer.model.choice_model import Map
from nearer.model.comparisons import comparisons
from nearer.model.losses import LOGISTIC

BUDGETS = (10, 20, 40, 80)


def cases(n_splits):
    for name in REAL_SETS:
        for seed in range(n_splits):
            # A smaller share, or music400 would not have 20 answers per item left.
            pool, test = split(name, seed, 0.1 if name == "music400" else 0.2)
            for budget in BUDGETS:
                if budget * len(pool.items) <= len(pool):
                    yield name, budget, seed, pool, test


def default_fit(answers):
    """A sparse sample may leave a few items unconnected, which `fit` would refuse."""
    from nearer.methods.bayesian.method import OrdinalEmbedding
    from nearer.methods.fitting import fit

    return fit(answers, OrdinalEmbedding(), must_connect=False).map


def peer_log_loss(name, points, test):
    method, dimension = name.split("-")
    transform = {
        "STE": transforms.SQUARED_DISTANCE,
        "TSTE": transforms.student_t(int(dimension)),
        "CKL": transforms.log_distance(0),
    }[method]
    return log_loss(Map(test.items, points, transform, LOGISTIC).likelihoods(test))


def log_loss(likelihoods):
    return -np.log(likelihoods.clip(1e-12)).mean()


def calibration_error(likelihoods):
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    confidence = np.maximum(likelihoods, 1 - likelihoods)
    is_right = (np.sign(likelihoods - 0.5) + 1) / 2
    bins = (20 * (confidence - 0.5)).astype(int).clip(0, 9)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(likelihoods)


def measure(n_splits):
    """For each set and budget, each figure's mean over the splits."""
    found = defaultdict(lambda: defaultdict(list))
    for name, budget, seed, pool, test in cases(n_splits):
        n_items, row = len(pool.items), found[name, budget]
        training = pool[: budget * n_items]
        ours = default_fit(training)
        row["ours"].append(100 * accuracy_of(ours.points, test))
        anonymous = default_fit(nearer.Answers(training.items, training.rows))
        row["anonymous"].append(100 * accuracy_of(anonymous.points, test))
        row["loss"].append(log_loss(ours.likelihoods(test)))
        row["calibration"].append(calibration_error(ours.likelihoods(test)))
        for peer, points in peer_maps(training.rows, n_items, seed).items():
            row["accuracy", peer].append(100 * accuracy_of(points, test))
            if peer.startswith(("STE", "TSTE", "CKL")):
                row["loss", peer].append(peer_log_loss(peer, points, test))
        if 2 * len(training) <= len(pool):
            (points,) = peer_maps(pool.rows[: 2 * len(training)], n_items, seed, ["STE-2"]).values()
            row["doubled"].append(100 * accuracy_of(points, test))
    means = {case: {key: np.mean(each) for key, each in row.items()} for case, row in found.items()}
    for row in means.values():
        row["best"] = max(value for key, value in row.items() if key[0] == "accuracy")
        row["best loss"] = min(value for key, value in row.items() if key[0] == "loss")
    return means


def curves(options):
    means = measure(options.splits)
    table_head("Study", *map(str, BUDGETS), "Log-loss less cblearn's", "Calibration error at 40")
    for name in REAL_SETS:
        rows = [means.get((name, budget)) for budget in BUDGETS]
        cells = [
            f"{row['ours']:.1f} ({row['ours'] - row['best']:+.1f})" if row else "" for row in rows
        ]
        excess = [row["loss"] - row["best loss"] for row in rows if row]
        error = f"{rows[2]['calibration']:.3f}" if rows[2] else ""
        table_row(name, *cells, f"{min(excess):+.3f} to {max(excess):+.3f}", error)
    for ours, theirs in [("ours", "best"), ("anonymous", "best"), ("ours", "doubled")]:
        leads = [row[ours] - row[theirs] for row in means.values() if theirs in row]
        print(f"{ours} less {theirs}: {np.mean(leads):+.2f} on average, {min(leads):+.2f} at worst")
    if options.figure:
        draw(means, options.figure)


def draw(means, path):
    from matplotlib.figure import Figure

    lines = [
        ("ours", "nearer's default", {"color": "#0b6e99", "marker": "o", "linewidth": 2}),
        ("best", "cblearn's best of 15, in hindsight", {"color": "#d9730d", "marker": "."}),
        (("accuracy", "STE-2"), "cblearn's STE()", {"color": "grey", "marker": "."}),
    ]
    figure = Figure(figsize=(11, 5), layout="constrained")
    *panels, spare = figure.subplots(2, 4).flat
    for panel, name in zip(panels, REAL_SETS, strict=True):
        budgets = [budget for budget in BUDGETS if (name, budget) in means]
        for key, label, style in lines:
            panel.plot(
                budgets, [means[name, budget][key] for budget in budgets], label=label, **style
            )
        panel.set(title=name, xscale="log", xlim=(9, 89))
        panel.set_xticks(BUDGETS, map(str, BUDGETS))
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    spare.axis("off")
    spare.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.supxlabel("Answers per item")
    figure.supylabel("Held-out accuracy (%)")
    figure.savefig(path, dpi=100)


def kinds(options):
    """cblearn gets the triplets that each answer implies."""
    table_head("Study", "Default", "cblearn's best of 15", "At d = 2", "At d = 4", "At d = 8")
    for name, n_splits in [("cars60", 3), ("speakers160", 3), ("things1854", 1)]:
        scores = defaultdict(list)
        for seed in range(min(n_splits, options.splits)):
            training, test = split(name, seed)
            for dimension in (None, 2, 4, 8):
                scores[dimension].append(
                    nearer.OrdinalEmbedding(dimension).fit(training).score(test)
                )
            for peer, points in peer_maps(
                comparisons(training).rows, len(test.items), seed
            ).items():
                scores[peer].append(accuracy_of(points, test))
        ours = {key: 100 * np.mean(scores.pop(key)) for key in (None, 2, 4, 8)}
        theirs = {peer: 100 * np.mean(each) for peer, each in scores.items()}
        best = max(theirs, key=theirs.get)
        at = {
            d: max(value for peer, value in theirs.items() if peer.endswith(f"-{d}"))
            for d in (2, 4, 8)
        }
        cells = [f"{ours[d]:.1f} against {at[d]:.1f}" for d in at]
        table_row(name, f"{ours[None]:.1f}", f"{theirs[best]:.1f} ({best})", *cells)


def search(options):
    """Against a 5-fold search over STE, t-STE and CKL at d = 2, 4 and 8."""
    table_head("Study", "Answers per item", "cblearn", "nearer", "Ratio")
    for name, budget, _, pool, _ in cases(1):
        if budget in (10, 40):
            training = pool[: budget * len(pool.items)]
            with tempfile.TemporaryDirectory() as folder:
                np.save(rows := Path(folder, "rows.npy"), training.rows.astype(np.int64))
                command = [peer_python(), HERE / "peer_search.py", rows]
                theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            ours = timed(partial(default_fit, training))[0]
            table_row(
                name,
                str(budget),
                f"{theirs:.1f} s",
                f"{1000 * ours:.0f} ms",
                f"{theirs / ours:.0f}x",
            )


def main():
    sections = {"curves": curves, "kinds": kinds, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--figure")
    options = parser.parse_args()
    warnings.simplefilter("ignore", nearer.FitWarning)
    default_fit(split("glyphs16", 0)[0])  # compiles the kernels
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
