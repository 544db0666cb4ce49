"""Files as people save them."""

import csv
import io

import numpy as np
import pytest
from reference import random_questions, slow_but_first

import nearer
from nearer.io.spelling import as_cell, from_cell

ROWS = [["Müller", "007", "NA"], ["1e3", "NA", "item 10"], ["item 2", "Müller", "1e3"]]
CLEAN = "anchor,near,far\n" + "".join(",".join(row) + "\n" for row in ROWS)


def read(tmp_path, content, name="answers.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return nearer.read(tmp_path / name)


def spelled(answers):
    return answers.items[answers.rows].tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.partition("\n")[2],
        "A title\n\n" + CLEAN.partition("\n")[2].replace(",", ";"),
        "anchor near far\n" + "".join(f' "{a}"   "{b}" "{c}" \n' for a, b, c in ROWS),
        '"anchor" "near" "far"\n'
        + "".join(f'"{n}" "{a}" "{b}" "{c}"\n' for n, (a, b, c) in enumerate(ROWS)),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("anchor,near,far", '"Anchor", NEAR ,Far'),
        CLEAN.replace("NA", '"NA"'),
        'Study "one, pilot\n\n' + CLEAN,
        "anchor,near,far\n" + "".join(f'"{a}", "{b}", "{c}",\n' for a, b, c in ROWS),
        CLEAN.replace("\n1e3", "\n\ufeffAnchor,Near,Far\n1e3"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "far,age,anchor,near\n" + "".join(f"{c},30,{a},{b}\n" for a, b, c in ROWS),
    ],
)
def test_the_same_table_however_it_was_saved(tmp_path, content):
    with pytest.warns(nearer.FitWarning, match="'NA' in line .* is read as an item"):
        answers = read(tmp_path, content)
    assert spelled(answers) == ROWS
    assert answers.items.tolist() == ["1e3", "007", "item 2", "item 10", "Müller", "NA"]


def test_numbers_sort_by_value_and_lose_a_shared_point_zero(tmp_path):
    assert read(tmp_path, "anchor,near,far\n10,-2,0.5\n").items.tolist() == ["-2", "0.5", "10"]
    assert read(tmp_path, "anchor,near,far\n10.0,2.0,3.0\n").items.tolist() == ["2", "3", "10"]


@pytest.mark.parametrize("pair", [("1", "1.0"), ("Red", "red"), ("007", "7"), ("red", "red.")])
def test_lookalikes_stay_apart_and_are_pointed_out(tmp_path, pair):
    with pytest.warns(nearer.FitWarning, match=f"different items: '{pair[0]}', '{pair[1]}'"):
        answers = read(tmp_path, f"anchor,near,far\n{pair[0]},{pair[1]},x\n")
    assert len(answers.items) == 3


def test_rows_swallowed_by_a_stray_quote_are_pointed_out(tmp_path):
    with pytest.warns(nearer.FitWarning, match="line 2 of .* look like rows"):
        read(tmp_path, 'anchor,near,far,remark\na,b,c,"hmm\nb,c,a,no\nc,a,b,so"\na,c,b,\n')


def test_one_letter_encoded_two_ways_is_one_item(tmp_path):
    answers = read(tmp_path, "anchor,near,far\n\u00e9,a,b\nb,a,e\u0301\n")
    assert answers.items.tolist() == ["a", "b", "\u00e9"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("anchor,near,far\n\n", "no answers in"),
        (bytes(range(256)), "not a text file"),
        (
            "target,chosen,other\na,b,c\nb,c,a\n",
            "(?s)columns are 'target', 'chosen', 'other'.*--kind",
        ),
        ("A,B,C\n1,2,3\n", "columns are 'A', 'B', 'C'"),
        ("1,2,3,4\n", "no header that nearer knows, and 4 columns"),
        ("anchor,near,far,near\na,b,c,d\n", "more than one column named 'near'"),
        ("title\nanchor,near,far\n\na,b,c\na,b\n", "Line 5 of .* has 2 fields"),
        ("anchor,near,far,remark\na,b,c,\nb,c,a\nc,a,b,\n", "Line 3 of .* has 3 fields"),
        ("1,2\n1,2,3\n2,3,1\n", "Line 1 of .* has 2 fields"),
        ("anchor,near,far\n1,2.0,3\n2,3.0,1\n3,1.0,2\n", "two ways, such as '1.0' in line 4"),
        ("anchor,near,far\na,b,c\na,b,c,d\n", "Line 3 of .* has 4 fields"),
        ('anchor,near,far\na,b,c\n"a,b,c\nb,c,a\n', "quote in line 3"),
        ("anchor,near,far\n" + "ant,bee,cow\n" * 30 + "ant,bee,co", "cut short: .*'co' in line 32"),
        ("anchor,near,far\n" + "ant,bee,cow\n" * 30 + "ant,bee,", "cut short"),
        ("anchor,near,far\na,b,c\nanchor,far,near\na,c,b\n", "line 3 of .* another order"),
        ("anchor,near,far\na,b,c\n" + "a,a,c\n" * 3, "(?s)3 of 4 rows.*line 3 of.*line 5 of"),
    ],
)
def test_errors_name_the_cause_and_the_place(tmp_path, content, message):
    with pytest.raises(nearer.InputError, match=message):
        read(tmp_path, content)


def test_several_files_and_folders(tmp_path):
    read(tmp_path, "anchor,near,far,participant\nc,b,a,p1\n", "day10.csv")
    read(tmp_path, "near\tfar\tanchor\nb\td\ta\n", "day2.tsv")
    (tmp_path / "notes.txt").write_text("these are notes")
    with pytest.warns(nearer.FitWarning, match="notes.txt was left out"):
        answers = nearer.read(tmp_path)
    assert spelled(answers) == [["a", "b", "d"], ["c", "b", "a"]]
    assert answers.participant.tolist() == [None, "p1"]
    with pytest.raises(nearer.InputError, match="given twice"):
        nearer.read([tmp_path, tmp_path / "day2.tsv"])
    (tmp_path / "day11.csv").write_text("anchor,near,far\na,b,c\na,c\n")
    (tmp_path / "notes.txt").unlink()
    with pytest.raises(nearer.InputError, match=r"Line 3 of .*day11"):
        nearer.read(tmp_path)


def test_a_second_download_is_refused(tmp_path):
    for name in ("a.csv", "a (1).csv"):
        read(tmp_path, "anchor,near,far\n" + "a,b,c\nb,c,a\n" * 15, name)
    with pytest.raises(nearer.InputError, match="holds the same rows as"):
        nearer.read(tmp_path)


def test_any_label_is_written_as_text_and_read_back():
    random = np.random.default_rng(0)
    for _ in range(2000):
        label = "".join(random.choice(list("'=+-@1.a"), random.integers(1, 5)))
        cell = as_cell(label)
        assert from_cell(cell) == label
        if cell[0] in "=+-@":
            assert np.isfinite(float(cell))
    assert [as_cell(label) for label in ("=1+1", "-3", "o'clock")] == ["'=1+1", "-3", "o'clock"]


def test_a_quote_within_a_label_is_part_of_it(tmp_path):
    answers = read(tmp_path, 'anchor,near,far\na,b,c\n5" disk,b,c\nb,c,a\n')
    assert spelled(answers) == [["a", "b", "c"], ['5" disk', "b", "c"], ["b", "c", "a"]]


@pytest.mark.parametrize("oddity", ["", "é", '"x,y"', '"x\ny"'])
@pytest.mark.parametrize("encoding", slow_but_first("utf-8", "cp1252", "utf-16"))
def test_a_large_file_matches_the_csv_module(tmp_path, oddity, encoding):
    """Large enough for the cache of hashes, with something odd far below the head."""
    ids = random_questions(np.random.default_rng(0), 30_000, 40_000)
    text = "".join(f"item {a},item {b},item {c},p{a % 7}\n" for a, b, c in ids)
    text += f"{oddity}z,item 1,item 2,p0\nitem 1,,,p0\n"
    expected = list(csv.reader(io.StringIO(text)))[:-1]
    answers = read(
        tmp_path, f"anchor,near,far,participant\n{text}".replace('"z', 'z"').encode(encoding)
    )
    expected[-1][0] = oddity.strip('"') + "z"
    assert np.column_stack([answers, answers.participant]).tolist() == expected
    (aside,) = answers.account.set_aside.values()
    assert aside.first_place.startswith(f"line {40_003 + oddity.count(chr(10))} of")
