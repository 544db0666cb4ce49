"""Individual weights, clusters and comparisons, against real and known truth. Prints Markdown.

python benchmarks/people.py [PART]... [--trials N]

The parts are accuracy, clusters, verdicts, views, errors, power, discoveries and speed.
"""

import resource
import warnings
from collections import Counter
from dataclasses import replace

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from differing_people import (
    SHARPNESS,
    answers_of,
    in_groups,
    outcome_of,
    planted_clusters,
    population,
    swapped_groups,
)
from every_design import run, run_sections, seeds
from sklearn.metrics import adjusted_rand_score
from studies import TIDY, split
from timing import timed

import nearer
from nearer.analysis.cross_validation import fitted_folds
from nearer.analysis.differences import find_differences
from nearer.data.kinds import ODD_ONE_OUT, TRIPLET
from nearer.methods import fitting
from nearer.methods.registry import method_named
from nearer.model.geometry import typical_distance

warnings.simplefilter("ignore", nearer.FitWarning)


def gains(name, seed):
    training, test = split(name, seed)
    maps = [
        own().fit(training)._fitted().map
        for own in (nearer.OrdinalEmbedding, nearer.IndividualEmbedding)
    ]
    cases = [(maps[0], test), (maps[1], test), (maps[1], test.bare())]
    return [
        (100 * own.accuracy(asked), -np.log(own.likelihoods(asked)).mean()) for own, asked in cases
    ]


def accuracy(options):
    table_head("Study", "Pooled", "Known participant", "Log-loss", "As if new", "Log-loss")
    for name in (
        "faces36",
        "glyphs16",
        "speakers160",
        "fruit300",
        "things1854",
        "fruit30",
        "cars60",
    ):
        found = run(
            gains, [(name, seed) for seed in seeds(options)][: 6 if name == "things1854" else None]
        )
        known, new = found[:, 1] - found[:, 0], (found[:, 2] - found[:, 0]).mean(axis=0)
        error = known[:, 0].std(ddof=1) / len(known) ** 0.5
        table_row(
            name,
            f"{found[:, 0, 0].mean():.1f}",
            f"{known[:, 0].mean():+.2f} ± {error:.2f}",
            f"{known[:, 1].mean():+.3f}",
            f"{new[0]:+.2f}",
            f"{new[1]:+.3f}",
        )


def one_population(spread, seed):
    random = np.random.default_rng(seed)
    n_items, dimension, n_people = map(random.choice, ([16, 30, 50], [2, 3, 4], [15, 30, 60, 120]))
    maps = population(random.standard_normal((n_items, dimension)), n_people, spread, random)
    sharpness = SHARPNESS * random.lognormal(0, 0.3, n_people) * (random.random(n_people) > 0.05)
    counts = random.integers(20, 200, n_people) if seed % 2 else 100
    fit = nearer.IndividualEmbedding().fit(answers_of(maps, counts, random, sharpness + 1e-9))
    return max(fit.clusters_.values()) == 1, not fit._fitted().details["clusters_have_gaps"]


def recovery(how, sizes, seed):
    random = np.random.default_rng(seed)
    maps, truth = planted_clusters(how, sizes, random.choice([16, 30, 50]), random)
    answers = answers_of(maps, 100, random, SHARPNESS * random.lognormal(0, 0.3, len(maps)))
    found = nearer.IndividualEmbedding().fit(answers).clusters_
    return adjusted_rand_score(truth, [found[f"s{at}"] for at in range(len(maps))])


def clusters(options):
    table_head("Spread of the log weights", "Called one", "No gap claimed")
    for spread in (0, 0.4, 0.6, 0.8):
        found = run(
            one_population, [(spread, options.seed + at) for at in range(3 * options.trials)]
        )
        table_row(str(spread), *(f"{own:.0%}" for own in found.mean(axis=0)))
    sizes = [(15, 15), (30, 6), (15, 15, 15)]
    table_head("Clusters differ in", *(" + ".join(map(str, own)) for own in sizes))
    for how in ("axes", "maps", "one axis each"):
        found = run(recovery, [(how, own, seed) for own in sizes for seed in seeds(options)[::2]])
        table_row(how, *(f"{own:.2f}" for own in found.reshape(len(sizes), -1).mean(axis=1)))
    faces = nearer.read(TIDY / "faces36.csv")
    fits = (
        nearer.IndividualEmbedding(random_state=seed).fit(faces) for seed in seeds(options)[:10]
    )
    print(
        "faces36:",
        Counter(tuple(np.bincount(list(own.clusters_.values()))[1:].tolist()) for own in fits),
    )


def verdict(spread, seed):
    random, method = np.random.default_rng(seed), method_named("auto", random_state=seed)
    maps = population(random.standard_normal((30, 3)), 30, spread, random)
    answers = answers_of(maps, 100, random, SHARPNESS * random.lognormal(0, 0.4, 30))
    folds = fitted_folds(answers, method, random)
    found = find_differences(answers, method, fitting.fit(answers, method), folds).in_view
    return [found == own for own in ("differ", "alike", "unknown")]


def verdicts(options):
    table_head("Spread of the log weights", "Differ", "Alike", "Too few to tell")
    for spread in (0, 0.4, 0.8):
        found = run(verdict, [(spread, seed) for seed in seeds(options)])
        table_row(str(spread), *(f"{own:.0%}" for own in found.mean(axis=0)))


def weights_kept(n_together, n_each, seed):
    random = np.random.default_rng(seed)
    shared, own = random.standard_normal((2, 30, 2))
    maps, sharpness = (
        [own] * n_together + [shared] * (30 - n_together),
        [SHARPNESS] * 27 + [1e-9] * 3,
    )
    weights = (
        nearer.OrdinalEmbedding()
        .fit(answers_of(maps, n_each, random, sharpness))
        .participant_weights_
    )
    is_kept = np.array([weights[f"s{at}"] > 0.5 for at in range(30)])
    return is_kept[:n_together].mean(), is_kept[27:].mean()


def views(options):
    table_head("People with another map", "100 answers each", "200", "400", "Guessers kept")
    for count in (1, 3, 6):
        found = run(
            weights_kept, [(count, own, seed) for own in (100, 200, 400) for seed in seeds(options)]
        )
        table_row(
            str(count),
            *(
                f"{own:.0%}"
                for own in (*found[:, 0].reshape(3, -1).mean(axis=1), found[:, 1].mean())
            ),
        )


def rejections(name, sizes, count, seed):
    random = np.random.default_rng(seed)
    answers = nearer.read(
        TIDY.parent / "groups/animals37.csv.gz" if name == "animals37" else TIDY / f"{name}.csv"
    )
    if name == "animals37":  # its seven people, in one condition
        answers = answers[answers.column("group") == "image"]
    n_people, fit, found = (
        len(answers.participant.labels),
        nearer.OrdinalEmbedding().fit(answers)._fitted(),
        [],
    )
    for _ in range(count):
        if sizes:
            labelled = in_groups(answers, np.where(random.permutation(n_people) < sizes, "a", "b"))
        else:  # two halves of each person's session, in a random order
            is_late = np.zeros(len(answers), bool)
            for rows in (
                np.flatnonzero(answers.participant.codes == own) for own in range(n_people)
            ):
                is_late[rows[len(rows) // 2 :]] = True
            labelled = replace(
                answers,
                kept={
                    "group": is_late ^ (random.random(n_people) < 0.5)[answers.participant.codes]
                },
            )
        outcome = outcome_of(labelled, fit, 199, random)
        found.append((outcome.p_value <= 0.05, (outcome.q_values <= 0.05).any()))
    return np.mean(found, axis=0)


def errors(options):
    table_head("Study", "Random labels", "Tests that reject", "That name an item")
    cases = [
        ("faces36", 19),
        ("faces36", 5),
        ("faces36", 0),
        ("glyphs16", 6),
        ("fruit30", 40),
        ("speakers160", 20),
        ("animals37", 3),
        ("animals37", 0),
    ]
    for name, size in cases:
        found = run(
            rejections, [(name, size, 5 * options.trials, options.seed + at) for at in range(2)]
        )
        table_row(
            name,
            f"{size} against the rest" if size else "within people",
            *(f"{own:.1%}" for own in found.mean(axis=0)),
        )


def swap_found(n_items, dimension, spread, seed):
    random = np.random.default_rng(seed)
    maps, groups, pair = swapped_groups(n_items, dimension, (15, 15), random)
    is_far = np.linalg.norm(np.subtract(*maps[0][pair])) > typical_distance(maps[0]) / 2
    maps = [population(own, 1, spread, random)[0] for own in maps]
    outcome = outcome_of(answers_of(maps, 200, random, group=groups), None, 1000, random)
    named = set(np.flatnonzero(outcome.q_values <= 0.05))
    return (
        outcome.p_value <= 0.05,
        named >= set(pair),
        len(named - set(pair)) / max(len(named), 1),
        is_far,
    )


def power(options):
    table_head(
        "Items, d, spread of weights",
        "Found",
        "Both named",
        "False discoveries",
        "Both named, if not close",
    )
    for case in ((16, 2, 0), (30, 2, 0), (30, 3, 0.4), (36, 5, 0.4), (60, 3, 0.4)):
        found = run(swap_found, [(*case, options.seed + at) for at in range(4 * options.trials)])
        shares = *found[:, :3].mean(axis=0), found[found[:, 3] > 0, 1].mean()
        table_row(", ".join(map(str, case)), *(f"{own:.0%}" for own in shares))


def false_share(n_items, n_moved, n_people, seed):
    random = np.random.default_rng(seed)
    points = random.standard_normal((n_items, 2))
    other = np.vstack([random.standard_normal((n_moved, 2)), points[n_moved:]])
    answers = answers_of(
        [points] * n_people + [other] * n_people, 500, random, group=np.repeat(["a", "b"], n_people)
    )
    is_named = outcome_of(answers, None, 499, random).q_values <= 0.05
    return is_named[:n_moved].mean(), is_named[n_moved:].sum() / max(is_named.sum(), 1)


def unequal_rejects(spreads, sharpness, seed):
    random = np.random.default_rng(seed)
    points, sizes = random.standard_normal((30, 2)), (6, 24)
    maps = [
        own
        for count, spread in zip(sizes, spreads, strict=True)
        for own in population(points, count, spread, random)
    ]
    answers = answers_of(
        maps, 200, random, np.repeat(sharpness, sizes), group=np.repeat(["a", "b"], sizes)
    )
    return outcome_of(answers, None, 199, random).p_value <= 0.05


def discoveries(options):
    table_head("Items, moved, people in each group", "Moved items named", "False discoveries")
    for case in ((20, 4, 15), (20, 6, 40), (12, 3, 20), (12, 5, 30)):
        found = run(false_share, [(*case, options.seed + at) for at in range(4 * options.trials)])
        table_row(", ".join(map(str, case)), *(f"{own:.1%}" for own in found.mean(axis=0)))
    for name, *case in (("vary more", (0.7, 0), (3.5, 3.5)), ("are noisier", (0.3, 0.3), (1.5, 5))):
        found = run(
            unequal_rejects, [(*case, options.seed + at) for at in range(5 * options.trials)]
        )
        print(f"6 people who {name} than 24 others are called different: {found.mean():.0%}")


def cost(n_items, dimension, kind, n_people):
    random = np.random.default_rng(0)
    maps = population(random.standard_normal((n_items, dimension)), n_people, 0.5, random)
    answers = answers_of(maps, 417, random, 6, (kind,))
    nearer.IndividualEmbedding().fit(answers[:20_000])  # loads the kernels
    times = [
        timed(lambda own=own: own().fit(answers), 0)[0]
        for own in (nearer.OrdinalEmbedding, nearer.IndividualEmbedding)
    ]
    return *times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def speed(options):
    faces = in_groups(nearer.read(TIDY / "faces36.csv"), ["a"] * 20 + ["b"] * 19)
    nearer.compare(faces)
    one, whole = (
        timed(own, 5)[0]
        for own in (lambda: nearer.OrdinalEmbedding().fit(faces), lambda: nearer.compare(faces))
    )
    print(f"faces36: compare takes {whole:.2f} s, or {whole / one:.1f} default fits")
    table_head("Items, d, kind, people", "Pooled", "Individual", "Ratio", "Peak memory so far")
    for case in (
        (1854, 10, ODD_ONE_OUT, 3000),
        (1854, 10, ODD_ONE_OUT, 6000),
        (1854, 10, ODD_ONE_OUT, 12_000),
        (100, 4, TRIPLET, 12_000),
    ):
        pooled, individual, memory = cost(*case)
        table_row(
            ", ".join(map(str, case)),
            f"{pooled:.1f} s",
            f"{individual:.1f} s",
            f"{individual / pooled:.1f}",
            f"{memory:.1f} GB",
        )


if __name__ == "__main__":
    parts = accuracy, clusters, verdicts, views, errors, power, discoveries, speed
    run_sections(__doc__, parts, trials=20, seed=100)
