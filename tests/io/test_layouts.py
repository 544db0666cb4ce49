"""What columns mean, and the account of every row."""

import json

import numpy as np
import pandas as pd
import pytest
from reference import random_questions, study

import nearer
from nearer.io.item_list import as_items, notes_on_heading

pytestmark = pytest.mark.filterwarnings("ignore:Rows were set aside")


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="a.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return nearer.read(tmp_path / name, **options)

    return read_text


def spelled(answers):
    return [" ".join(filter(None, row)) for row in np.asarray(answers).tolist()]


@pytest.mark.parametrize(
    ("choices", "options"),
    [
        ("b,a,c", {}),
        ("0,1,1", {}),
        ("0.0,1.0,1.0", {}),
        ("1,2,2", {}),
        ("One,two,two", {}),
        ("Left,right,RIGHT", {}),
        ("ArrowLeft,ArrowRight,ArrowRight", {}),
        ("1,-1,-1", {}),
        ("f,j,j", {"choice_values": "f,j"}),
        ("1,0,0", {"choice_values": [1, 0]}),
    ],
)
def test_ways_to_record_a_choice(read, choices, options):
    rows = map(",".join, zip(["a,b,c", "b,c,a", "d,a,c"], choices.split(","), strict=True))
    text = "\n".join(["ref,one,two,said", *rows])
    answers = read(text, columns="ref,one,two", choice="said", **options)
    assert spelled(answers) == ["a b c", "b a c", "d c a"]
    assert answers.side.tolist() == ["left", "right", "right"]


def test_an_ambiguous_or_unknown_choice_is_refused(read):
    options = {"columns": "1,2,3", "choice": "4"}
    with pytest.raises(nearer.InputError, match="from 0 or its position from 1"):
        read("a,b,c,1\nb,c,a,1\n", **options)
    with pytest.raises(nearer.InputError, match=r"(?s)line 1 of.*'f', 'j'.*--choice-values"):
        read("a,b,c,f\nb,c,a,j\nc,a,b,j\n", **options)


def test_files_are_judged_together(read, tmp_path):
    read("r,x,y,said\na,b,c,2\n", "p1.csv", columns="r,x,y", choice="said")
    (tmp_path / "p2.csv").write_text("r,x,y,said\nb,c,a,1\n")
    assert spelled(nearer.read(tmp_path, columns="r,x,y", choice="said")) == ["a c b", "b c a"]


def test_every_row_is_accounted_for(read):
    rows = ["q1,p1,a,b,c,b", "q2,p1,a,b,c,b", "q1,p1,a,b,c,b", "q1,p2,a,b,c,c", "q3,p1,a,b,c,"]
    rows += ["q4,p1,a,b,c,NA", "q5,p1,a,b,c,tie", "q6,p1,a,a,z,a", "q7,p1,a,b,a,b", "q8,p2,a,b,c,z"]
    rows += [",p1,,,,", ",,,,,", "q9,p2,a,b,b,b", *(f"r{n},p2,b,c,a,a" for n in range(9))]
    answers = read("\n".join(["query_uid,puid,head,left,right,winner", *rows]))
    account = answers.account
    assert spelled(answers) == ["a b c", "a b c", "a c b"] + ["b a c"] * 9
    assert answers.items.tolist() == ["a", "b", "c"]
    assert account.n_rows == len(rows) - 1
    assert {
        why.name: (count, place.split()[1]) for why, (count, place) in account.set_aside.items()
    } == {
        "RESENT": (1, "4"),
        "UNANSWERED": (2, "6"),
        "TIED": (1, "8"),
        "ATTENTION_CHECK": (2, "9"),
        "NO_OPTION": (1, "11"),
        "OTHER_SCREEN": (1, "12"),
        "REPEATED_ITEM": (1, "14"),
    }
    assert answers.attention_checks[:3].tolist() == [2, 2, 0]
    assert answers.failed_checks[:3].tolist() == [1, 1, 0]


def test_gaps_among_numbered_items(read):
    answers = read("anchor,near,far\n1,2,3\n2,NA,3\n3,,\n2,3,1\n")
    assert spelled(answers) == ["1 2 3", "2 3 1"]
    assert answers.account.as_data()["set_aside"] == {"missing_item": 1, "unanswered": 1}


def test_rankings_of_any_length_and_picks(read):
    text = 'r,o1,o2,o3,o4,said\na,b,c,d,e,"[4,2]"\na,b,,d,e,[3]\na,b,c,d,,"[3,1,2]"\na,b,c,,,[2]\n'
    answers = read(text, kind="rank", columns="r,o*", choice="said")
    assert spelled(answers) == ["a e c b d", "a d b e", "a d b c", "a c b"]
    assert [str(answers.kinds[at]) for at in answers.kind_of] == [
        "rank-2-of-4",
        "pick-1-of-3",
        "rank-2-of-3",
        "triplet",
    ]
    picks = read("r,o1,o2,o3,x,y\na,b,c,d,d,c\n", kind="pick", columns="r,o*", choice="x,y")
    assert (spelled(picks), str(picks.kinds[0])) == (["a d c b"], "pick-2-of-3")
    assert str(read("1 2 3 4 5\n", kind="rank-2").kinds[0]) == "rank-2-of-4"


def test_newer_exports_of_salmon_and_next(read):
    salmon = "head,left,right,winner,sampler,head_html,left_html,right_html,response_time\n"
    answers = read(salmon + "0,1,2,2,Random,cat,dog,elk,-1\n1,0,2,0,ARR,dog,cat,elk,1.5\n")
    assert spelled(answers) == ["cat elk dog", "dog cat elk"]
    assert answers.sampler.tolist() == ["random", "arr"]
    np.testing.assert_array_equal(answers.response_time, [np.nan, 1.5])

    targets = [
        {"label": side, "target_id": at, "primary_description": name}
        for at, (side, name) in enumerate([("left", "dog"), ("right", "elk"), ("center", "cat")])
    ]
    queries = [{"target_indices": targets, "target_winner": 1, "query_uid": "q", "room": "b"}] * 2
    answers = read(json.dumps({"participant_responses": {"p": queries}}), "a.json", keep=["room"])
    assert spelled(answers) == ["cat elk dog"]
    assert answers.column("room").tolist() == ["b"]
    assert answers.account.as_data()["set_aside"] == {"resent": 1}


def test_jspsych_screens_and_keys(read):
    trials = [{"stimulus": "Do you agree to take part?", "choices": ["Yes", "No"], "response": "0"}]
    trials += [{"trial_type": "preload"}, {"stimulus": "+", "choices": "NO_KEYS", "response": None}]
    for (anchor, *choices), key in zip(["abc", "bca", "xyz", "cab"], "fjjf", strict=True):
        trials.append({"stimulus": anchor, "choices": choices, "response": key})
    with pytest.raises(nearer.InputError, match="--choice-values"):
        read(json.dumps(trials), "a.json")
    answers = read(json.dumps({"trials": trials}), "a.json", choice_values="f,j")
    assert spelled(answers) == ["a b c", "b a c", "x z y", "c a b"]
    assert answers.account.as_data()["set_aside"] == {"other_screen": 3}
    with pytest.raises(nearer.InputError, match="look like keys"):
        read(json.dumps([trial | {"choices": ["f", "j"]} for trial in trials[3:]]), "a.json")


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        ("2,0,1", "ant\nbee\nSmith, Jo\n"),
        ("3,1,2", 'Name\n"ant"\nbee\n"Smith, Jo"\n'),
        ("30,10,20", 'id,name\n30,"Smith, Jo"\n10,ant\n20,bee\n40,unused\n'),
        ("3,1,2", "3 Smith, Jo\n1 ant\n2 bee\n"),
        ("7,5,6", ',id,owner,name\n0,5,x,ant\n1,6,y,bee\n2,7,z,"Smith, Jo"\n'),
        ("3,1,2", "name;rank\nant;3\nbee;1\nSmith, Jo;2\n"),
        ("3,0,1", "ant\nbee\n\nSmith, Jo\n"),
        ("3.0,1.0,2.0", "ant\t1\nbee\t2\nSmith, Jo\t3\n"),
    ],
)
def test_names_for_numbered_items(read, tmp_path, ids, names):
    (tmp_path / "names.txt").write_text(names)
    assert spelled(read(f"{ids}\n", labels=tmp_path / "names.txt")) == ["Smith, Jo ant bee"]


@pytest.mark.parametrize(
    "names",
    [
        ["a", "b", "c"],
        {3: "c", 1: "a", 2: "b"},
        pd.Series(list("cab"), [3, 1, 2]),
        pd.DataFrame({"id": [3, 1, 2], "name": list("cab")}),
    ],
)
def test_names_from_python(read, names):
    assert spelled(read("2,3,1\n", labels=names)) == ["b c a"]


@pytest.mark.parametrize(
    ("names", "message"),
    [("ab", "2 names"), ("abcde", "from 0 or from 1"), ("aba", "both item 1 and item 3 'a'")],
)
def test_names_that_do_not_fit(read, names, message):
    with pytest.raises(nearer.InputError, match=message):
        read("1,2,3\n", labels=list(names))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "duel"}, "must be triplet, quadruplet"),
        ({"kind": "odd-one-out"}, "whose kind is triplet"),
        ({"columns": "anchor,near,fer"}, "no column 'fer'. Its columns are 'anchor'"),
        ({"columns": "anchor,near,near"}, "twice"),
        ({"columns": "anchor,near,far", "kind": "quadruplet"}, "has 4 items"),
        ({"columns": "anchor,near,far", "choice": "far"}, "cannot also be"),
        ({"participant": "who"}, "no column 'who'"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(nearer.InputError, match=message):
        read("anchor,near,far\na,b,c\n", **options)


def test_no_other_column_reaches_an_output(run, tmp_path):
    run("simulate", "--items", 10, "--answers", 500, "--scale", 4, "-o", "a.csv")
    frame = pd.read_csv(tmp_path / "a.csv").assign(participant="=1+1", secret="secret@example.org")
    frame.to_csv(tmp_path / "a.csv", index=False)
    printed = [
        *run("fit", "a.csv")[1:],
        *run("convert", "a.csv")[1:],
        *run("predict", "a-map", "a.csv")[1:],
    ]
    written = [path.read_bytes().decode("latin-1") for path in (tmp_path / "a-map").iterdir()]
    assert not any("secret" in text for text in printed + written)
    assert printed[2].splitlines()[1].endswith(",'=1+1")


def test_damaged_first_rows_are_counted(read):
    account = read("A title\na,,c\nb,c,\na,b,c\nb,c,a\nc,a,b\n").account
    assert (account.n_lines_above, account.n_rows, account.n_answers) == (1, 5, 3)


def test_gaps_that_r_wrote_are_no_item(read):
    answers = read("anchor,near,far,first,second,odd\n1,2,3,NA,NA,NA\nNA,NA,NA,1,2,3\n")
    assert answers.items.tolist() == ["1", "2", "3"]


def test_sides_follow_the_names_of_the_columns(read):
    answers = read("a,img_right,img_left,key\nx,y,z,left\n", columns="a,2,3", choice="key")
    assert spelled(answers) == ["x z y"]


def test_an_extra_field_is_found_despite_trailing_separators(read):
    with pytest.raises(nearer.InputError, match="Line 3"):
        read("anchor,near,far,participant,\na,b,c,p,\na,b,red,c,p\nb,c,a,p,\n")


@pytest.mark.parametrize("markup", ["{}", "<p>{}</p>", '<img src="{}">'])
def test_jspsych_sessions(read, markup):
    rows = random_questions(np.random.default_rng(0), 8, 60).astype(str)
    trials = [{"stimulus": "consent.png", "choices": ["Agree", "Decline"], "button_pressed": 0}]
    for anchor, near, far in rows.tolist():
        trials.append(
            {"stimulus": markup.format(anchor), "choices": [far, near], "button_pressed": 1}
        )
        trials.append({"stimulus": "Sure?", "choices": ["Low", "High"], "button_pressed": 0})
    trials.append({"stimulus": "slider", "response": 50})
    answers = read(json.dumps(trials), "a.json", choice_values="0,1")
    np.testing.assert_array_equal(answers, rows)

    trials = [{"stimulus": "", "choices": row, "response": 2} for row in rows.tolist()]
    with pytest.raises(nearer.InputError, match="--kind odd-one-out"):
        read(json.dumps(trials), "a.json")
    answers = read(json.dumps(trials), "a.json", kind="odd-one-out", choice_values="0,1,2")
    np.testing.assert_array_equal(answers, rows)


def test_one_swapped_file_among_several_is_named(run, tmp_path):
    rows = study(15, 2, 2400)[1]
    for name, part in [("a.csv", rows[:1600]), ("b.csv", rows[1600:, [0, 2, 1]])]:
        np.savetxt(tmp_path / name, part, "%d", ",")
    assert "columns of b.csv look swapped" in run("fit", "a.csv", "b.csv")[0]
    run("convert", "b.csv", "--swap", "-o", "c.csv")
    assert run("fit", "a.csv", "c.csv")[0] == 0


def test_questions_in_an_export_keep_the_order_shown():
    model = nearer.STE().fit(study(8, 2, 500)[1])
    frame = pd.DataFrame({"head": 0, "left": 1, "right": 2, "winner": [1, 2]})
    np.testing.assert_array_equal(
        model.choice_probabilities(frame), model.choice_probabilities([[0, 1, 2]] * 2)
    )
    assert model.score(frame) == 0.5


@pytest.mark.parametrize(
    ("text", "n_notes"), [("name\na\nb\nc\n", 1), ("ant\nbee\ncat\n", 0), ("1 ant\n2 bee\n", 0)]
)
def test_a_lists_heading_is_pointed_out(tmp_path, text, n_notes):
    (file := tmp_path / "items.txt").write_text(text)
    assert len(notes_on_heading(file, as_items(file).tolist())) == n_notes
