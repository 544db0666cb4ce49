"""Files as people save them."""

import numpy as np
import pytest
from reference import real_answers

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
        ("anchor,near,far\n\n", "no answers under the header"),
        (bytes(range(256)), "not a text file"),
        ("first,second,odd\na,b,c\n", "Found: 'first', 'second', 'odd'"),
        ("anchor,near,far,near\na,b,c,d\n", "more than one column named 'near'"),
        ("title\nanchor,near,far\n\na,b,c\na,b\n", "missing .* line 5 of"),
        ("anchor,near,far\n1,2.0,3\n2,3.0,1\n3,1.0,2\n", "two ways, such as '2.0' in line 2"),
        ('anchor,near,far\na,b,c\n5" disk,b,c\nb,c,a\n', "Line 3 of .* stray double quote"),
        ("anchor,near,far\n1,2,3\n2,NA,3\n", "missing in line 3 of .*: 'NA'"),
        ("anchor,near,far\na,b,c\na, ,c\n", "missing .* line 3 of"),
        ('anchor,near,far\n"a\nb",b,c\nb,b,c\n', "line 4 of .* repeats an item: 'b', 'b', 'c'"),
        ("anchor,near,far\na,b,c\na,b,c,d\n", "Line 3 of .* has 4 fields"),
        ('anchor,near,far\na,b,c\n"a,b,c\nb,c,a\n', "quote in line 3"),
    ],
)
def test_errors_name_the_cause_and_the_place(tmp_path, content, message):
    with pytest.raises(nearer.InputError, match=message):
        read(tmp_path, content)


def test_several_files_and_folders(tmp_path):
    read(tmp_path, "anchor,near,far,participant\nc,b,a,p1\n", "day10.csv")
    read(tmp_path, "near\tfar\tanchor\nb\td\ta\n", "day2.tsv")
    (tmp_path / "notes.txt").write_text("not answers")
    answers = nearer.read(tmp_path)
    assert spelled(answers) == [["a", "b", "d"], ["c", "b", "a"]]
    assert answers.participant.tolist() == [None, "p1"]
    with pytest.raises(nearer.InputError, match="given twice"):
        nearer.read([tmp_path, tmp_path / "day2.tsv"])
    (tmp_path / "day11.csv").write_text("anchor,near,far\na,b,c\na,a,c\n")
    with pytest.raises(nearer.InputError, match=r"line 3 of .*day11"):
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


@pytest.mark.parametrize(
    ("name", "n_items", "n_answers"),
    [("faces36", 36, 37_234), ("materials100", 100, 104_692), ("music400", 400, 9090)],
)
def test_real_studies(name, n_items, n_answers):
    answers = real_answers(name)
    assert (len(answers.items), len(answers)) == (n_items, n_answers)
