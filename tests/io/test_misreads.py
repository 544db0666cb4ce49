"""Files as tools really write them, which are easy to misread or to refuse."""

import json
from datetime import timedelta
from decimal import Decimal
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from reference import study
from scipy.io import savemat

import nearer

ROWS = study(15, 2, 300)[1]
IS_FIRST = np.arange(300) % 3 > 0
SHOWN = np.where(IS_FIRST[:, None], ROWS, ROWS[:, [0, 2, 1]])
NAMES = ["anchor", "near", "far"]


def ids(answers):
    return np.asarray(answers).astype(int).tolist()


def text(path, header, rows):
    path.write_text("".join(f"{','.join(map(str, row))}\n" for row in [header, *rows]))
    return path


@pytest.mark.parametrize("y", [IS_FIRST, IS_FIRST.astype(int), np.where(IS_FIRST, 1, -1)])
@pytest.mark.parametrize("options", [{}, {"choice": "y"}])
def test_a_y_beside_a_matrix_follows_cblearn(tmp_path, y, options):
    savemat(tmp_path / "a.mat", {"X": SHOWN, "y": y})
    np.savez(tmp_path / "a.npz", X=SHOWN, y=y)
    (tmp_path / "a.json").write_text(json.dumps({"X": SHOWN.tolist(), "y": y.tolist()}))
    for path in tmp_path.iterdir():
        assert ids(nearer.read(path, **options)) == ROWS.tolist()


def test_elsewhere_a_logical_is_the_first_option_and_zero_a_position(tmp_path):
    savemat(tmp_path / "a.mat", {"X": SHOWN, "first": IS_FIRST, "place": 1 - IS_FIRST})
    for choice in ("first", "place"):
        assert ids(nearer.read(tmp_path / "a.mat", columns="X", choice=choice)) == ROWS.tolist()
    np.savez(tmp_path / "a.npz", X=SHOWN, y=np.where(IS_FIRST, 3, -3))
    assert nearer.read(tmp_path / "a.npz").n_votes == 900


def test_matlab_cells_structs_and_vectors(tmp_path):
    trials = np.array(list(map(tuple, ROWS)), [(name, object) for name in NAMES])
    for variables in (
        {"t": np.array([NAMES, *ROWS.tolist()], object)},
        {"trials": trials},
        {"data": dict(zip(NAMES, ROWS.T, strict=True))},
    ):
        savemat(tmp_path / "a.mat", variables)
        assert ids(nearer.read(tmp_path / "a.mat")) == ROWS.tolist()


@pytest.mark.parametrize("repeats", [1, 50])
def test_typed_parquet_columns(tmp_path, repeats):
    frame = pl.DataFrame(np.tile(ROWS, (repeats, 1)), NAMES, orient="row").with_columns(
        pl.col("far").cast(pl.Decimal(10, 2)),
        pl.col("near").cast(pl.String).cast(pl.Binary),
        rt=timedelta(seconds=250),
        participant=Decimal("10.50"),
    )
    frame.write_parquet(tmp_path / "a.parquet")
    answers = nearer.read(tmp_path / "a.parquet")
    assert ids(answers) == ROWS.tolist() * repeats
    assert (answers.response_time[0], answers.participant[0]) == (250, "10.5")


def test_merged_cells_count_in_all_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 1, 0, 4, "A title")
        sheet.write_row(1, 1, ["p_id", *NAMES])
        for at, row in enumerate(ROWS.tolist(), 2):
            sheet.write_row(at, 2, row)
        for top, name in [(2, "p"), (102, "q"), (202, "p")]:
            sheet.merge_range(top, 1, top + 99, 1, name)
    assert nearer.read(tmp_path / "a.xlsx").participant.tolist() == list(np.repeat([*"pqp"], 100))
    rows = [["pqr"[at // 100] * (at % 100 == 0), *row] for at, row in enumerate(ROWS)]
    with pytest.warns(nearer.FitWarning, match="named only once"):
        people = nearer.read(text(tmp_path / "a.csv", ["subject", *NAMES], rows)).participant
    assert people.tolist() == list(np.repeat([*"pqr"], 100))


@pytest.mark.parametrize("header", ["stimulus,choices,button_pressed,key_press,rt", None])
def test_a_hasty_participants_milliseconds_stay_milliseconds(tmp_path, header):
    for name, part, time in [("p", ROWS[:150], 1500), ("q", ROWS[150:], 75)]:
        rows = [
            [a, f'"{b},{c}"', '""""', 0, time] if header else [a, b, c, time] for a, b, c in part
        ]
        text(tmp_path / f"{name}.csv", [header] if header else [*NAMES, "rt"], rows)
    answers = nearer.read(tmp_path)
    assert ids(answers) == ROWS.tolist()
    assert answers.response_time[[0, -1]].tolist() == [1.5, 0.075]
    assert nearer.read(tmp_path / "q.csv").response_time[0] == (0.075 if header else 75)


@pytest.mark.parametrize(("code", "count"), [(999, 1), (999, 60), (0, 15), (-1, 15), ("late", 3)])
def test_a_code_for_a_timeout_is_no_item(tmp_path, code, count):
    rows = (ROWS + 1).astype(object)
    rows[:count, 1] = code
    path = text(tmp_path / "a.csv", NAMES, rows)
    with pytest.warns(nearer.FitWarning, match="taken to mean no answer"):
        assert ids(nearer.read(path)) == (ROWS[count:] + 1).tolist()
    assert len(nearer.read(path, missing="").items) == 16


def test_an_unusual_label_that_only_wins_gets_a_question(tmp_path):
    rows = np.char.add("tree", ROWS.astype(str))
    rows[:15, 1] = "xx"
    path = text(tmp_path / "a.csv", NAMES, rows)
    with pytest.raises(nearer.InputError, match=r"'xx', as in line 2 .* --missing"):
        nearer.read(path)
    assert len(nearer.read(path, missing="xx")) == 285


@pytest.mark.parametrize("seed", range(20))
def test_sparse_studies_have_no_timeouts_and_no_shifted_ids(tmp_path, seed):
    for at, part in enumerate(np.array_split(study(100, 2, 60 + 20 * seed, seed)[1], 3)):
        text(tmp_path / f"{at}.csv", NAMES, part)
    assert len(nearer.read(tmp_path)) == 60 + 20 * seed


def test_files_that_count_from_0_and_from_1_are_not_pooled(tmp_path):
    text(tmp_path / "a.csv", NAMES, ROWS[:150])
    text(tmp_path / "b.csv", NAMES, ROWS[150:] + 1)
    with pytest.raises(nearer.InputError, match=r"a\.csv numbers its items from 0.*b\.csv"):
        nearer.read(tmp_path)


def test_waves_that_reuse_participant_numbers(tmp_path):
    for name, part in [("a", ROWS[:150]), ("b", ROWS[150:])]:
        rows = np.column_stack([part, np.arange(150) % 3])
        text(tmp_path / f"{name}.csv", [*NAMES, "participant"], rows)
    assert "labels in several tables: 3" in str(nearer.read(tmp_path).account)
    parted = nearer.read(tmp_path, separate_participants=True)
    assert len(parted.participant.in_use()) == 6
    assert "same people" not in str(parted.account)


def test_rankings_are_whole_up_to_the_limit_and_refused_past_it(tmp_path):
    rows = np.argsort(np.random.default_rng(0).random((9, 120)))
    header = ["anchor", *(f"rank{at}" for at in range(1, 102))]
    assert nearer.read(text(tmp_path / "a.csv", header[:-1], rows[:, :101])).shape == (9, 101)
    for source, options in [
        (text(tmp_path / "b.csv", header, rows[:, :102]), {}),
        (pl.DataFrame({"list": rows[:, :102].tolist()}), {"columns": "list", "kind": "rank"}),
    ]:
        with pytest.raises(nearer.InputError, match="limit of 100"):
            nearer.read(source, **options)


def test_columns_that_only_look_like_a_known_layout_are_refused(tmp_path):
    rows = [[*row, at % 2] for at, row in enumerate(ROWS)]
    with pytest.raises(nearer.InputError, match="s2 does not lie between"):
        nearer.read(text(tmp_path / "a.csv", ["s1", "s2", "s3", "response"], rows))
    rows = [[row[0], *(1 + np.argsort(row))] for row in ROWS]
    with pytest.raises(nearer.InputError, match="--ranks"):
        nearer.read(text(tmp_path / "a.csv", ["anchor", "rank1", "rank2", "rank3"], rows))


def test_mlds_with_unasked_rows_and_the_python_packages_header(tmp_path):
    triads = list(combinations(range(1, 9), 3))
    rows = [["NA" if at >= 10 else 1, *row] for at, row in enumerate(triads)]
    answers = nearer.read(text(tmp_path / "a.csv", ["Response", "s1", "s2", "s3"], rows))
    assert ids(answers) == [[b, a, c] for a, b, c in triads[:10]]


def test_mechanical_turks_short_rows_read_but_a_cut_row_does_not(tmp_path):
    header, rows = ["WorkerId", *NAMES, "Approve", "Reject"], [["w", *row] for row in ROWS]
    rows[5] += ["x", ""]
    assert ids(nearer.read(text(tmp_path / "a.csv", header, rows))) == ROWS.tolist()
    rows[9].pop()
    with pytest.raises(nearer.InputError, match=r"Line 11 .* cut short"):
        nearer.read(text(tmp_path / "a.csv", header, rows))


def test_quotes_that_psychopy_leaves_in_a_comment(tmp_path):
    rows = [[*row, ""] for row in ROWS]
    rows[3][3], rows[8][3] = '"Fine, but "left" was hard"', '"left" was hard'
    assert ids(nearer.read(text(tmp_path / "a.csv", [*NAMES, "comment"], rows))) == ROWS.tolist()
    rows[9][1] = '"7"x'
    with pytest.raises(nearer.InputError, match="double quote in line 11"):
        nearer.read(text(tmp_path / "a.csv", [*NAMES, "comment"], rows))


def test_attention_checks_in_odd_one_out_and_a_preregistered_rule(run, tmp_path):
    rows = [[f"p{at % 3}", *row, row[2]] for at, row in enumerate(ROWS)]
    rows += [[f"p{who}", 1, 2, 1, 1 if at < who else 2] for who in range(3) for at in range(5)]
    text(tmp_path / "a.csv", ["participant", "a", "b", "c", "odd"], rows)
    reading = ["--kind", "odd-one-out", "--columns", "a,b,c", "--choice", "odd", "--no-swap"]
    for rule, expected in [
        ([], "p2"),
        (["--max-failed-checks", 0], "p1p2"),
        (["--max-failed-checks", 0.4], ""),
    ]:
        assert not run("fit", "a.csv", *reading, *rule, "--no-report")[0]
        table = pl.read_csv("a-map/participants.csv")
        assert table["failed_checks"].to_list() == [0, 1, 2]
        failed = table.filter(pl.col("reason").cast(pl.String).str.contains("attention"))
        assert "".join(failed["participant"]) == expected


def test_a_blank_last_line_is_no_question(run, tmp_path):
    nearer.OrdinalEmbedding(2).fit(ROWS).save("model.npz")
    (tmp_path / "q.csv").write_text("anchor,left,right\n1,2,3\n\n")
    assert len(run("predict", "model.npz", "q.csv")[1].splitlines()) == 2
    assert "not a nearer model" in run("predict", "q.csv", "q.csv")[0]


def test_a_blank_count_gives_the_other_option_no_votes(tmp_path):
    rows = [[*row, 3, 4] for row in ROWS[:20]]
    rows[2][3], rows[5][3], rows[7][3] = "", "NA", 999
    path = text(tmp_path / "a.csv", ["ref", "a", "b", "k", "n"], rows)
    answers = nearer.read(path, columns="ref,a,b", votes="k,-", total="n", missing=999)
    assert answers.n_votes == 17 * 4


def test_shares_of_a_total_are_votes(tmp_path):
    rows = [[*row, round(at % 4 / 3, 2), 3] for at, row in enumerate(ROWS[:8])]
    path = text(tmp_path / "a.csv", ["ref", "a", "b", "share", "n"], rows)
    answers = nearer.read(path, columns="ref,a,b", votes="share,-", total="n")
    assert sorted(answers.counts) == [1] * 4 + [2] * 4 + [3] * 4


def test_a_code_for_no_rank_leaves_the_other_ranks_alone(tmp_path):
    header = ["ref", "s1", "s2", "s3", "r1", "r2", "r3"]
    path = text(tmp_path / "a.csv", header, [[*"abcd", 1, 2, "0.0"], [*"abcd", 2, 0, 1]])
    answers = nearer.read(path, columns="ref,s*", ranks="r*", missing=0)
    assert np.asarray(answers).tolist() == [list("abcd"), list("adbc")]


def test_an_item_0_that_is_always_the_odd_one_is_no_timeout(tmp_path):
    rows = [row[::-1] for row in combinations(range(9), 3)]
    answers = nearer.read(text(tmp_path / "a.csv", ["first", "second", "odd"], rows))
    assert (len(answers), len(answers.items)) == (len(rows), 9)


def test_an_answer_may_stand_above_its_question(tmp_path):
    rows = [own for row in ROWS for own in (["", "", "", "left"], [*row, ""])]
    path = text(tmp_path / "a.csv", ["ref", "left", "right", "key"], rows)
    assert ids(nearer.read(path, columns="ref,left,right", choice="key")) == ROWS.tolist()


def test_a_dropouts_short_file_has_the_same_items_as_the_others(tmp_path):
    for name, rows in {"a": ROWS, "b": np.array([[1, 2, 3]])}.items():
        choices = [json.dumps([f'<img src="{own}">' for own in row[1:]]) for row in rows]
        table = {"stimulus": rows[:, 0], "choices": choices, "response": [0] * len(rows)}
        pl.DataFrame(table).write_csv(tmp_path / f"{name}.csv")
    assert ids(nearer.read(tmp_path)) == [*ROWS.tolist(), [1, 2, 3]]


def test_qualtrics_and_rows_that_name_nobody(tmp_path):
    header = ["Odd one out [a; b; c]", "Odd one out [b; c; d]"]
    for name in "ab":
        rows = [["Which?"] * 2, ['{"ImportId":"QID1"}'] * 2, ["a", "b"], [name, "d"]]
        names = [own.replace(";", ",") for own in header]
        pl.DataFrame(rows, names, orient="row").write_csv(tmp_path / f"{name}.csv")
    answers = nearer.read(tmp_path, kind="odd-one-out", question_columns="Odd*")
    assert (len(answers), len(answers.participant.in_use())) == (8, 4)


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        ("n_right n_left", lambda at: [at % 7, 8], "votes='n_left,n_right'"),
        ("chose_right asked", lambda at: [at % 7, 8], "votes='-,chose_right', total='asked'"),
        (
            "votes_left votes_right votes_unsure",
            lambda at: [at % 7, 8, 1],
            "'votes_left,votes_right'",
        ),
        ("resp", lambda at: [[1, 2, 2, 1, 0][at % 5]], "choice='resp', missing='0'"),
    ],
)
def test_a_proposal_heeds_the_names_of_the_columns(tmp_path, names, cells, expected):
    rows = [[*(f"s{own}" for own in row), *cells(at)] for at, row in enumerate(ROWS)]
    with pytest.raises(nearer.InputError, match=expected):
        nearer.read(text(tmp_path / "a.csv", ["ref", "left", "right", *names.split()], rows))
