"""Tables of other shapes. Each is written from known answers, and must give them back."""

import csv
import io
import json
import shlex
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reference import shape_agreement, study
from scipy.io import savemat

import nearer

TREES = np.array("amber birch cedar dune ember fjord grove heath".split(), object)  # noqa: SIM905
RANDOM = np.random.default_rng(0)
SHOWN = TREES[np.argsort(RANDOM.random((40, 8)))[:, :5]]  # an anchor and options, or candidates
PICKS = RANDOM.integers(6, size=(40, 4))  # of four people, to be taken modulo the options
VOTES = RANDOM.integers(5, size=(40, 2)) + np.array([1, 0])
RANKS = np.argsort(RANDOM.random((40, 4))) + 1


def triplet(row, pick):
    return row[0], row[1 + pick % 2], row[2 - pick % 2]


def odd(row, pick):
    return *np.delete(row[:3], pick % 3), row[pick % 3]


def tally(answers):
    counts = np.ones(len(answers)) if answers.counts is None else answers.counts
    found = Counter()
    for row, count in zip(np.asarray(answers).tolist(), counts, strict=True):
        found[tuple(filter(None, row))] += count
    return found


def voted():
    found = Counter()
    for row, votes in zip(SHOWN, VOTES, strict=True):
        found.update({triplet(row, pick): votes[pick] for pick in (0, 1)})
    return +found


def lists(join):
    columns = [*SHOWN.T[:3], np.array(["a", "b"])[PICKS[:, 0] % 2]]
    return [[f"w{at}", *(join(own[at::4].tolist()) for own in columns)] for at in range(4)]


FIRSTS = Counter(map(triplet, SHOWN, PICKS[:, 0], strict=True))
ALL_ODD = Counter(odd(row, pick) for row, own in zip(SHOWN, PICKS, strict=True) for pick in own)
RANKED = Counter((row[0], *row[1:][np.argsort(own)]) for row, own in zip(SHOWN, RANKS, strict=True))
ITEMS, ODD = {"columns": "ref,a,b"}, {"kind": "odd-one-out"}
BY_LETTER = ITEMS | {"choice": "pick"}

# The header, the rows, the options and the answers.
SHAPES = {
    "votes": (
        ["ref", "a", "b", "votes_a", "votes_b"],
        np.hstack([SHOWN[:, :3], VOTES]),
        ITEMS | {"votes": "votes_a,votes_b"},
        voted(),
    ),
    "k of n": (
        ["ref", "a", "b", "chose_b", "total"],
        np.column_stack([SHOWN[:, :3], VOTES[:, 1], VOTES.sum(axis=1)]),
        ITEMS | {"votes": "-,chose_b", "total": "total"},
        voted(),
    ),
    "own counts": (
        ["anchor", "near", "far", "count"],
        [[*row, count] for row, count in voted().items()],
        {},
        voted(),
    ),
    "raters": (
        ["item1", "item2", "item3", "R1", "R2", "R3", "R4"],
        np.hstack([SHOWN[:, :3], 1 + PICKS % 3]),
        ODD | {"raters": "R*"},
        ALL_ODD,
    ),
    "questions as lists": (
        ["person", *(str(row[:3].tolist()) for row in SHOWN)],
        [[f"p{at}", *SHOWN[np.arange(40), own % 3]] for at, own in enumerate(PICKS.T)],
        ODD,
        ALL_ODD,
    ),
    "questions as words": (
        ["_".join(row[:3]) for row in SHOWN],
        [SHOWN[np.arange(40), own % 3] for own in PICKS.T],
        ODD | {"question_columns": "*"},
        ALL_ODD,
    ),
    **{
        f"lists by {name}": (["worker_id", "ref", "a", "b", "pick"], lists(join), BY_LETTER, FIRSTS)
        for name, join in {
            "spaces": " ".join,
            "commas": lambda own: ",".join(own) + ",",
            "brackets": json.dumps,
        }.items()
    },
    "practice": (
        ["stage", "ref", "a", "b", "pick"],
        [["practice", "x", "y", "z", "a"]] * 3
        + [["Main", *row[:3], "ab"[own % 2]] for row, own in zip(SHOWN, PICKS[:, 0], strict=True)],
        BY_LETTER | {"where": "stage=main"},
        FIRSTS,
    ),
    "ranks": (
        ["ref", "s1", "s2", "s3", "s4", "r1", "r2", "r3", "r4"],
        np.hstack([SHOWN, RANKS]),
        {"columns": "ref,s*", "ranks": "r*"},
        RANKED,
    ),
    "ranks under the items": (
        ["ref", *TREES],
        [
            [row[0], *(dict(zip(row[1:], own, strict=True)).get(tree, "") for tree in TREES)]
            for row, own in zip(SHOWN, RANKS, strict=True)
        ],
        {"columns": "ref", "ranks": "*"},
        RANKED,
    ),
    "two rows": (
        ["ref", "a", "b", "pick"],
        [
            [*row[:3], pick]
            for row, own in zip(SHOWN, PICKS[:, 0], strict=True)
            for pick in ("", "ab"[own % 2])
        ],
        BY_LETTER,
        FIRSTS,
    ),
    "the choice a row below": (
        ["ref", "a", "b", "pick"],
        [
            cells
            for row, own in zip(SHOWN, PICKS[:, 0], strict=True)
            for cells in ([*row[:3], ""], ["", "", "", "ab"[own % 2]])
        ],
        BY_LETTER,
        FIRSTS,
    ),
}


def write(path, header, rows, separator=",", encoding="utf-8", title="", blanks=False):
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    for at, row in enumerate([header, *rows]):
        writer.writerow(list(row))
        if blanks and at % 3 == 1:
            writer.writerow([""] * len(header) * (at % 2))
    path.write_bytes((title + text.getvalue()).encode(encoding))
    return path


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(
    "form",
    [
        {},
        {"separator": ";", "encoding": "cp1252", "title": "Étude 2\r\n\r\n"},
        {"separator": "\t", "encoding": "utf-16", "blanks": True},
        {"encoding": "utf-8-sig", "title": "Exported, at noon\r\n", "blanks": True},
    ],
    ids=["clean", "semicolons", "tabs", "title"],
)
def test_each_shape_gives_its_answers_however_it_was_saved(tmp_path, name, form):
    header, rows, options, expected = SHAPES[name]
    answers = nearer.read(write(tmp_path / "a.csv", header, rows, **form), **options)
    assert tally(answers) == expected
    assert (answers.account.n_rows, answers.account.n_answers) == (len(rows), expected.total())


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_reads_from_a_frame_and_a_workbook(tmp_path, name):
    header, rows, options, expected = SHAPES[name]
    frame = pd.DataFrame(list(rows), columns=header)
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    for source in (frame, tmp_path / "a.xlsx"):
        assert tally(nearer.read(source, **options)) == expected


@pytest.mark.parametrize("name", sorted(set(SHAPES) - {"own counts", "ranks under the items"}))
def test_the_proposed_command_gives_the_answers(run, tmp_path, name):
    header, rows, _, expected = SHAPES[name]
    write(tmp_path / "my $(study).csv", header, rows)
    message = run("convert", "my $(study).csv", "-o", "out.csv")[0]
    assert not (tmp_path / "out.csv").exists()
    command, *words = shlex.split(message.splitlines()[-1])
    status, _, account = run(*words)
    assert (command, status) == ("nearer", 0)
    assert message.splitlines()[-3].strip() in account
    assert tally(nearer.read(tmp_path / "out.csv")) == expected


@pytest.mark.parametrize("ending", ["json", "npz", "mat"])
def test_votes_beside_a_matrix_are_never_dropped(tmp_path, ending):
    ids = np.searchsorted(TREES, SHOWN[:, :3]) + 1
    arrays = {"triplets": ids, "tally": VOTES, "names": TREES.astype(str)}
    if ending == "json":
        (tmp_path / "a.json").write_text(
            json.dumps({key: own.tolist() for key, own in arrays.items()})
        )
    else:
        np.savez(tmp_path / "a.npz", **arrays)
        savemat(tmp_path / "a.mat", arrays)
    with pytest.raises(nearer.InputError, match="votes='tally 1,tally 2'"):
        nearer.read(tmp_path / f"a.{ending}")
    assert tally(nearer.read(tmp_path / f"a.{ending}", votes="tally", labels="names")) == voted()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("2,x", {"votes": "k,n"}, r"'x' in 'n', in line 3 of .* is no count"),
        ("2,1.000", {"votes": "k,n"}, "digits alone"),
        ("5,4", {"votes": "-,k", "total": "n"}, "line 3 of .* add up to 5, and the total is 4"),
        ("2,4", {"votes": "k", "total": "n"}, "which option's votes"),
        ("2,4", {"votes": "k,n", "kind": "odd-one-out"}, "2 counts.* has 3 options"),
        ("2,4", {"where": "n=5"}, "No row has '5'"),
        ("2,4", {"where": "n"}, "COLUMN=VALUE"),
    ],
)
def test_slips_name_their_place(tmp_path, cells, options, message):
    (tmp_path / "a.csv").write_text(f"ref,a,b,k,n\nx,y,z,1,4\ny,z,x,{cells}\n")
    with pytest.raises(nearer.InputError, match=message):
        nearer.read(tmp_path / "a.csv", **ITEMS | options)


def test_lists_of_different_lengths_name_their_line(tmp_path):
    rows = lists(" ".join)
    rows[2][4] = rows[2][4][2:]
    path = write(tmp_path / "a.csv", ["worker_id", "ref", "a", "b", "pick"], rows)
    with pytest.raises(nearer.InputError, match=r"lists in line 4 of .* differ in length: 10"):
        nearer.read(path, **BY_LETTER)


@pytest.mark.parametrize("n_items", [8, 3000])
@pytest.mark.parametrize("form", ["item {0}", "{0},{1},{2}", "[{0}, {1}]"])
@pytest.mark.parametrize("options", [{}, {"choice": "pick"}])
def test_labels_of_several_words_are_no_lists(tmp_path, n_items, form, options):
    labels = np.array([form.format(at, at * 7 % 50, at * 3 % 50) for at in range(n_items)])
    rows = labels[study(n_items, 2, 5 * n_items)[1]]
    path = write(tmp_path / "a.csv", ["ref", "a", "b", "pick"], rows[:, [0, 1, 2, 1]])
    assert (np.asarray(nearer.read(path, **ITEMS | options)) == rows).all()


def test_where_is_or_within_a_column_and_and_across():
    frame = pl.DataFrame(SHOWN[:, :3].astype(str), ["anchor", "near", "far"], orient="row")
    frame = frame.with_columns(block=np.arange(40) % 4.0, p_id=np.arange(40) % 5)
    kept = [at for at in range(40) if at % 4 in (1, 2) and at % 5 != 3]
    answers = nearer.read(frame, where=["block=1", "block=2.0", "participant!=3"])
    assert (np.asarray(answers) == SHOWN[kept, :3]).all()
    assert answers.account.as_data()["set_aside"] == {"excluded": 40 - len(kept)}
    assert len(nearer.read(frame, where={"block": [1, 2], "p_id": 0})) == 4


def test_ranks_count_up_to_the_first_tie(tmp_path):
    (path := tmp_path / "a.csv").write_text("ref,x,y,z,w\na,2,1,3,3\na,1,1,2,3\nx,0,3,1,2\n")
    answers = nearer.read(path, columns="ref", ranks="*")
    assert [answers.in_words(row) for row in (0, 1)] == [
        "'a' is most like 'y', then 'x', and less like 'w', 'z'",
        "'x' is most like 'z', then 'w', and less like 'y'",
    ]
    assert answers.account.as_data()["set_aside"] == {"tied": 1}


def test_votes_stay_counts_and_each_question_is_held_out_whole(run, tmp_path):
    random, (points, rows) = np.random.default_rng(0), study(20, 2, 600, scale=4)
    votes = np.column_stack([np.full(600, 4), random.integers(3, size=600)])
    votes[0] = 1, 1_000_000  # and against the truth
    write(tmp_path / "a.csv", ["ref", "a", "b", "k", "l"], np.hstack([rows, votes]))
    assert not run("fit", "a.csv", "--columns", "ref,a,b", "--votes", "k,l")[0]
    summary = json.loads((tmp_path / "a-map" / "summary.json").read_text())
    assert summary["n_answers"] == votes.sum()
    assert summary["n_holdout"] == len({(a, *sorted(b)) for a, *b in rows.tolist()})
    assert shape_agreement(nearer.load("a-map").embedding_, points) > 0.85
    analysis = nearer.analyse(nearer.read("a.csv", columns="ref,a,b", votes="k,l"))
    assert len(analysis.findings.answers) == np.count_nonzero(votes)


def test_unanimous_votes_on_noise_are_no_evidence():
    rows = study(30, 2, 1500, scale=1e-9)[1]
    frame = pl.DataFrame(rows, ["anchor", "near", "far"], orient="row").with_columns(count=20)
    analysis = nearer.analyse(nearer.read(frame))
    assert analysis.summary["holdout_accuracy_lower_bound"] < 0.5
    assert analysis.model.dimension_ <= 2
