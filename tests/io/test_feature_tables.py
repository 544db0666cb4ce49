"""Tables of features, as people save them."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearer import Answers, InputError
from nearer.io.features.reading import read_features
from nearer.workflow.features import tables_for

ITEMS = np.array(["ant", "bee", "cat", "dog"], object)
VALUES = np.array([[1.5, 2], [0.25, -1], [3, 4], [-2, 0.5]])
CLEAN = "item,size,speed\nant,1.5,2\nbee,0.25,-1\ncat,3,4\ndog,-2,0.5\n"
BODY = CLEAN.partition("\n")[2]
NUMBERED = "".join(f"{at},{line}\n" for at, line in enumerate(BODY.splitlines()))


def read(tmp_path, content, name="f.csv", items=ITEMS):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_features(path, items)[0]


def assert_clean(table):
    (block,) = table.blocks
    assert block.items.tolist() == ITEMS.tolist()
    np.testing.assert_array_equal(block.values, VALUES)
    assert not table.notes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        BODY,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"),
        f"Measurements of animals\n\n{CLEAN},,\n",
        f",0,1\n{BODY}",
        f"animal,0,1\n{BODY}",
        CLEAN.replace("1.5", "1.5%").replace("0.25", "0.25 %"),
        ",Unnamed: 0,animal,a,b\n" + "".join(own[:2] + own for own in NUMBERED.splitlines(True)),
        f"name,400,410\n{BODY}",
        f",animal,size,speed\n{NUMBERED}",
        f'"","item","size","speed"\n{NUMBERED}',
        "size,Item,speed\n1.5,ant,2\n0.25,bee,-1\n3,cat,4\n-2,dog,0.5\n",
        "file,a,b\nimg/ant.jpg,1.5,2\nimg/bee.jpg,0.25,-1\nimg/cat.png,3,4\nimg/dog.jpg,-2,0.5\n",
    ],
)
def test_variants_of_a_file_read_alike(tmp_path, content):
    assert_clean(read(tmp_path, content))


def test_other_formats_frames_and_arrays_read_alike(tmp_path):
    frame = pl.read_csv(CLEAN.encode())
    frame.write_parquet(tmp_path / "f.parquet")
    frame.write_excel(tmp_path / "f.xlsx")
    np.save(tmp_path / "f.npy", VALUES)
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    indexed = pd.DataFrame(VALUES, index=ITEMS)
    sources = [*tmp_path.iterdir(), frame, indexed, indexed.reset_index(), VALUES]
    tables = read_features(sources, ITEMS)
    assert len({table.name for table in tables}) == 8
    lists = pl.DataFrame({"item": ITEMS.tolist(), "vector": VALUES.tolist()})
    for other in (VALUES.tolist(), dict(zip(ITEMS, VALUES, strict=True)), lists):
        tables += read_features(other, ITEMS)
    for table in tables:
        assert_clean(table)


def test_ids_are_found_beside_row_numbers_and_in_a_series(tmp_path):
    frame = pd.DataFrame({"stim": [2, 0, 3, 1], "x": [0.2, 0.0, 0.3, 0.1]})
    frame.to_csv(tmp_path / "f.csv")
    for source in (tmp_path / "f.csv", frame.set_index("stim")["x"]):
        (block,) = read_features(source, np.arange(4))[0].blocks
        assert block.values[:, 0].tolist() == [int(item) / 10 for item in block.items]


def test_an_empty_row_is_no_row(tmp_path):
    assert_clean(read(tmp_path, CLEAN + "eel,NaN,\n"))


def test_prefixes_and_categories_make_blocks(tmp_path):
    text = "item,a:0,a:1,b:0,b:1,legs,coat,remark\n"
    text += "ant,1,2,3,4,6,none,w\nbee,2,,4,5,NA,Fur,x\ncat,3,4,5,6,4,fur,y\ndog,4,5,6,7,4,,z\n"
    table = read(tmp_path, text)
    columns = {block.name: block.columns for block in table.blocks}
    assert columns == {
        "f:a": ("a:0", "a:1"),
        "f:b": ("b:0", "b:1"),
        "f": ("legs",),
        "f:coat": ("coat=fur", "coat=none"),
        "f:remark": ("remark=w", "remark=x", "remark=y", "remark=z"),
    }
    np.testing.assert_array_equal(table.blocks[3].values[:, 0], [0, 1, 1, np.nan])
    assert "gaps (2)" in table.notes[0]
    (table,) = tables_for(tmp_path / "f.csv", Answers(ITEMS, np.array([[0, 1, 2]], np.int32)))
    assert (len(table.blocks), "'f:remark'" in table.notes[1]) == (4, True)


def test_an_embedding_gives_only_its_coordinates(tmp_path):
    lines = (f"{line},true,3\n" for line in BODY.splitlines())
    assert_clean(read(tmp_path, "item,dim1,dim2,predicted,radius\n" + "".join(lines)))


def test_further_rows_are_named_as_the_study_names_its_items(tmp_path):
    items = np.array(["img/ant.jpg", "img/bee.jpg", "img/cat.jpg"], object)
    assert read(tmp_path, CLEAN, items=items).blocks[0].items.tolist() == [*items, "img/dog.jpg"]


def test_labels_that_differ_only_in_case_stay_apart(tmp_path):
    table = read(tmp_path, "item,x\nA,1\nB,2\n", items=np.array(["a", "A", "b", "B"], object))
    assert table.blocks[0].items.tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", "small"), "'size' holds numbers, but 'small' in line 3"),
        (CLEAN + "bee,1,1\n", "a second row for 'bee' in line 6"),
        (CLEAN.replace("cat", ""), "no item in line 4"),
        (CLEAN.replace("speed", "size"), "more than one column 'size'"),
        (CLEAN.replace("3,4", "3,4,5"), "Line 4"),
        ("item\nant\nbee\n", "a column of items, and then"),
        ("item,size\n", "0 rows"),
        ("item,remark\nant,\nbee,NA\n", "no column of numbers or categories"),
        ('item,mass\nant,950\nbee,"1,200"\n', "'1,200' in line 3 .* thousands or decimals"),
    ],
)
def test_faults_are_named_with_their_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(("table_from", "items_from"), [(0, 1), (1, 0)])
def test_numbers_that_are_off_by_one_are_refused(table_from, items_from):
    frame = pl.DataFrame({"item": np.arange(4) + table_from, "x": VALUES[:, 0]})
    with pytest.raises(InputError, match=f"from {table_from}, and the answers from {items_from}"):
        read_features(frame, np.arange(4) + items_from)


def test_an_array_needs_a_row_for_each_item():
    with pytest.raises(InputError, match="3 rows for 4 items"):
        read_features(VALUES[:3], ITEMS)
    with pytest.raises(InputError, match="4 rows for 3 items"):
        read_features(VALUES, np.array([1, 2, 3]))
