"""Lists of questions for labs without a server, and plans in people and pay."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest

import nearer

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("kind", ["triplet", "odd-one-out", "quadruplet", "rank-2-of-4"])
def test_each_list_has_its_checks_and_the_shared_questions(run, kind):
    options = "--participants", 5, "--per-person", 30, "--checks", 3, "--validation", 4
    assert not run("ask", "--items", 40, "--ask-kind", kind, *options, "-o", "lists.csv")[0]
    lists, shared = pl.read_csv("lists.csv").partition_by("participant"), set()
    assert [own["participant"][0] for own in lists] == [1, 2, 3, 4, 5]
    for own in lists:
        rows = [(sampler, items) for _, *items, sampler in own.rows()]
        assert len(rows) == 30
        twice = [at for at, (_, items) in enumerate(rows) if len(set(items)) < len(items)]
        assert twice == [at for at, (sampler, _) in enumerate(rows) if sampler == "check"]
        assert [at // 10 for at in twice] == [0, 1, 2]
        shared.add(frozenset(frozenset(items) for mark, items in rows if mark == "validation"))
    assert [len(own) for own in shared] == [4]


def test_lists_follow_the_answers_so_far_and_are_read_back(run):
    options = "--participants", 2, "--per-person", 50, "-o", "lists.csv"
    assert not run("ask", EXAMPLES / "colours.csv", *options)[0]
    table = pl.read_csv("lists.csv")
    twin = pl.when(pl.col("right") == pl.col("anchor")).then("right").otherwise("left")
    other = pl.when(pl.col("right") == pl.col("anchor")).then("left").otherwise("right")
    choice = pl.when(pl.col("participant") == 1).then(twin).otherwise(other)
    answers = nearer.read(table.with_columns(choice=choice))
    assert len(answers) == 96
    assert set(answers.sampler.tolist()) == {"adaptive", "random", "validation"}
    assert answers.failed_checks.tolist() == [0] * 48 + [2] * 48


def test_a_second_wave_gets_new_numbers_that_tell_of_no_id(run):
    table = pl.read_csv(EXAMPLES / "colours.csv")[:300]
    table.with_columns(participant=pl.Series([1, 2, 4, 583_291] * 75)).write_csv("wave1.csv")
    notes = run("ask", "wave1.csv", "--participants", 2, "--per-person", 10, "-o", "lists.csv")[2]
    assert pl.read_csv("lists.csv")["participant"].to_list() == [5] * 10 + [6] * 10
    assert "numbered from 5" in notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--per-person", 5], "describe the lists of --participants"),
        (["--participants", 2, "--count", 50], "follows from --per-person"),
        (["--participants", 2, "--per-person", 5, "--checks", 6], "more than the 5 questions"),
        (["--participants", 10**9], "too many"),
    ],
)
def test_impossible_lists_are_refused(run, options, cause):
    assert cause in run("ask", "--items", 10, *options)[0]


def test_a_plan_counts_people_minutes_and_pay():
    terms = {"per_person": 50, "seconds": 3.6, "hourly_pay": 15}
    table = nearer.plan(n_items=10, budgets=[480, 481], **terms)
    # Two of the 50 are checks, and three minutes of questions follow two of reading.
    assert table["people", "minutes", "cost"].rows() == [(10, 5, 12.5), (11, 5, 13.75)]


def test_the_jspsych_example_exports_what_nearer_reads(run, visit, tmp_path):
    if not (EXAMPLES / "jspsych" / "node_modules").exists():
        pytest.skip("`npm install` has not been run in examples/jspsych")
    shutil.copy(EXAMPLES / "jspsych" / "index.html", tmp_path)
    (tmp_path / "node_modules").symlink_to(EXAMPLES / "jspsych" / "node_modules")
    (tmp_path / "pictures").symlink_to(EXAMPLES / "shapes")
    run("ask", "--items", "pictures", "--participants", 2, "--per-person", 10, "-o", "lists.csv")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        page = visit(f"http://127.0.0.1:{files.server_port}/?participant=2")
        rows = pl.read_csv("lists.csv").filter(participant=2).drop("participant").rows()
        with page.expect_download() as download:
            for anchor, _, right, _ in rows:
                page.locator("button:enabled").nth(int(right == anchor)).click()
        download.value.save_as(tmp_path / "export.csv")
        files.shutdown()
    answers = nearer.read(tmp_path / "export.csv")
    expected = [row for row in rows if row[3] != "check"]
    assert answers.items[answers.rows].tolist() == [list(row[:3]) for row in expected]
    assert answers.sampler.tolist() == [row[3] for row in expected]
    assert (answers.attention_checks[0], answers.failed_checks[0]) == (1, 0)
    assert set(map(str, answers.participant.tolist())) == {"2"}
    assert answers.response_time.max() < 60
