"""Columns that nearer has no use for itself, but keeps with the answers."""

import polars as pl
import pytest

import nearer

TABLE = """anchor,near,far,Group,Age,Site code,secret
a,b,c,young,7,=1+1,x
a,a,c,young,7,007,x
b,c,d,None,,007,x
c,d,a,old,70,007,x
"""
pytestmark = pytest.mark.filterwarnings("ignore:Rows were set aside")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    return tmp_path / "a.csv"


def test_group_is_always_kept_and_other_columns_on_request(file):
    assert nearer.read(file).column("group").tolist() == ["young", "None", "old"]
    with pytest.raises(nearer.InputError, match=r"keep=\['age'\]"):
        nearer.read(file).column("age")
    answers = nearer.read(file, keep=["age", "site*"])
    assert answers.column("age").tolist() == ["7", None, "70"]
    assert answers[answers.column("age") == "70"].column("Site code").tolist() == ["007"]
    assert answers[::-1].column("age").tolist() == ["70", None, "7"]


def test_pooling_leaves_gaps_where_a_source_lacks_the_column(file):
    other = pl.DataFrame({"anchor": ["a"], "near": ["d"], "far": ["e"], "condition": [2]})
    answers = nearer.read([file, other])
    assert answers.column("group").tolist() == ["young", "None", "old", None]
    assert answers.column("condition").tolist() == [None, None, None, "2"]


def test_spellings_of_one_name_are_one_column(file):
    other = pl.DataFrame({"anchor": ["a"], "near": ["d"], "far": ["e"], "AGE": [30]})
    assert nearer.read([file, other], keep="age").column("age").tolist() == ["7", None, "70", "30"]


def test_convert_writes_them_as_text_and_no_others(file, run, tmp_path):
    assert not run("convert", file, "--keep", "age", "--keep", "Site code", "-o", "b.csv")[0]
    header, first, *_ = (tmp_path / "b.csv").read_text().splitlines()
    assert (header, first) == ("anchor,near,far,group,Age,Site code", "a,b,c,young,7,'=1+1")
    assert nearer.read("b.csv", keep="site code").column("site code")[0] == "=1+1"


def test_a_kept_column_is_no_item_of_a_file_without_a_header(tmp_path):
    (tmp_path / "a.txt").write_text("1 2 3 9\n2 3 4 8\n")
    answers = nearer.read(tmp_path / "a.txt", keep=[4])
    assert (len(answers.items), answers.column("4").tolist()) == (4, ["9", "8"])


@pytest.mark.parametrize(("name", "cause"), [("height", "no column 'height'"), ("near", "Rename")])
def test_a_column_that_cannot_be_kept_is_named(file, name, cause):
    with pytest.raises(nearer.InputError, match=cause):
        nearer.read(file, keep=[name])


def test_a_group_that_holds_the_choice_or_stands_twice_is_not_kept(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,condition,group,group\na,b,c,b,1,2\nb,c,a,a,1,2\n")
    assert not nearer.read(tmp_path / "a.csv", columns="x,y,z", choice="condition").kept


def test_convert_counts_the_columns_that_it_leaves_out(file, run):
    assert "Left out 2 other columns. --keep" in run("convert", file, "--keep", "age")[2]
    assert "Left out" not in run("convert", file, "--keep", "age", "--keep", "s*")[2]
    (wide := file.with_name("wide.csv")).write_text(
        "x,y,z,p1,p2,notes\na,b,c,b,b,\nb,c,d,c,c,\nc,d,a,d,a,odd\n"
    )
    said = run("convert", wide, "--columns", "x,y,z", "--raters", "p*")[2]
    assert "Left out 1 other column. --keep" in said
