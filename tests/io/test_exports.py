"""Real exports give the counts that their publishers state, and their tidy twins' comparisons."""

from dataclasses import replace

import numpy as np
import pytest
from reference import DATA, real_answers, real_export, real_file

import nearer
from nearer.analysis.swapped_columns import better_reading

pytestmark = pytest.mark.filterwarnings("ignore:Rows were set aside")

NAMES = DATA / "exports" / "things1854_names.txt"
EXPORTS = {
    "salmon_responses.csv.zip": (998, 30, {"no_option": 2}, None),
    "next_fruit30.json.zip": (20_086, 30, {"unanswered": 418}, "fruit30"),
    "next_fruit300.csv.zip": (17_611, 300, {}, "fruit300"),
    "triplettools_faces36.csv": (37_234, 36, {"attention_check": 2234}, "faces36"),
    "jspsych_icons32.csv": (220, 32, {"other_screen": 237, "attention_check": 10}, None),
    "speakers160.csv": (36_480, 160, {}, "speakers160"),
    "things1854.txt": (127_304, 1854, {}, "things1854"),
    "cars60.csv": (7097, 60, {}, "cars60"),
    "psychopy_words37": (1110, 37, {}, None),
    "music400.mat": (9090, 400, {"repeated_item": 17}, "music400"),
    "shoes85.csv.zip": (283_770, 85, {}, "shoes85"),
    "mlds_triads11.csv": (165, 11, {}, None),
    "mlds_quadruples10.csv": (2520, 10, {}, None),
}
OPTIONS = {
    "speakers160.csv": {"kind": "odd-one-out", "columns": "stim_*", "choice": "selected"},
    "things1854.txt": {"kind": "odd-one-out", "participant": 4, "labels": NAMES},
    "cars60.csv": {"kind": "most-central", "columns": "triplet_*", "choice": "chosen_center"},
    "psychopy_words37": {"kind": "rank", "columns": "ref,stim*", "choice": "clicks"},
}


def read(name):
    return nearer.read(real_export(name), **OPTIONS.get(name, {}))


def is_relabelling(ours, theirs):
    pairs = np.unique(np.column_stack([ours.ravel(), theirs.ravel()]), axis=0)
    return len(pairs) == len(np.unique(ours)) == len(np.unique(theirs))


@pytest.mark.parametrize("name", EXPORTS)
def test_counts_and_twin(name):
    n_answers, n_items, set_aside, twin_name = EXPORTS[name]
    answers = read(name)
    assert (len(answers), len(answers.items)) == (n_answers, n_items)
    assert answers.account.as_data()["set_aside"] == set_aside
    if twin_name:
        twin = real_answers(twin_name)
        assert answers.kinds == twin.kinds
        if name == "speakers160.csv":  # its twin lists the two that were kept in another order
            answers, twin = (
                replace(each, rows=np.c_[np.sort(each.rows[:, :2]), each.rows[:, 2]])
                for each in (answers, twin)
            )
        assert is_relabelling(answers.rows, twin.rows)
        if answers.participant is not None:
            assert is_relabelling(answers.participant.codes, twin.participant.codes)
        if twin.sampler is not None:
            np.testing.assert_array_equal(answers.sampler, twin.sampler)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_swap_is_caught_and_the_right_order_raises_no_alarm(name):
    answers = read(name)
    assert better_reading(answers, may_rotate=True) is None
    rival = better_reading(answers.swapped(), may_rotate=False)
    np.testing.assert_array_equal(rival.answers.rows[0], answers.rows[0])


@pytest.mark.parametrize("name", ["materials100", "glyphs16", "faces36", "speakers160", "cars60"])
def test_no_part_of_a_real_study_raises_an_alarm(name):
    answers, random = real_answers(name), np.random.default_rng(0)
    parts = [answers[random.permutation(len(answers))[:size]] for size in (30, 300, 3000, None)]
    if answers.participant is not None:
        parts += [answers[answers.participant == who] for who in answers.participant.in_use()[:40]]
    assert [better_reading(part, may_rotate=True) for part in parts] == [None] * len(parts)


@pytest.mark.parametrize("name", ["mlds_triads11.csv", "mlds_quadruples10.csv"])
def test_mlds_recovers_the_order_of_its_stimuli(name):
    scale = nearer.STE(1).fit_transform(read(name))[:, 0]
    assert abs(np.corrcoef(scale, np.arange(len(scale)))[0, 1]) > 0.9


def test_a_ranking_follows_the_clicks():
    first = ["tiger", "fox", "dog", "whale", "dolphin", "crocodile", "sparrow", "bat", "ant"]
    assert np.asarray(read("psychopy_words37"))[0].tolist() == first


@pytest.mark.parametrize("name", ["salmon_responses.csv.zip", "triplettools_faces36.csv"])
def test_convert_keeps_the_details_and_nothing_else(run, tmp_path, name):
    answers = read(name)
    status, _, account = run("convert", real_export(name), "-o", "tidy.csv")
    again = nearer.read(tmp_path / "tidy.csv")
    header = (tmp_path / "tidy.csv").read_text().partition("\n")[0]
    assert status == 0
    assert answers.in_words(0) in account
    assert header.startswith("anchor,near,far,participant,sampler,side,response_time")
    assert header.split(",")[3:] == list(answers.details())
    np.testing.assert_array_equal(again, answers)
    for role, column in answers.details().items():
        np.testing.assert_array_equal(getattr(again, role), column)
    assert 0.5 < np.median(answers.response_time) < 10


def test_fit_stops_at_swapped_columns_until_an_order_is_confirmed(run, tmp_path):
    path = real_file("fruit300")
    message = run("fit", path, "--columns", "anchor,far,near")[0]
    assert "'i0464' is more like 'i0532' than like 'i0546', add --swap" in message
    assert "'i0464' is more like 'i0546' than like 'i0532', add --no-swap" in message
    assert not list(tmp_path.iterdir())
    assert run("fit", path, "--columns", "anchor,far,near", "--no-swap")[0] == 0
    run("fit", path, "--columns", "anchor,far,near", "--swap", "-o", "swapped")
    run("fit", path, "-o", "plain")
    assert (
        len({(tmp_path / out / "embedding.csv").read_text() for out in ("swapped", "plain")}) == 1
    )


def test_fit_finds_the_odd_item_in_another_column(run):
    options = ["--kind", "odd-one-out", "--columns", "1,3,2"]
    assert "odd item in place 2" in run("fit", real_export("things1854.txt"), *options)[0]
