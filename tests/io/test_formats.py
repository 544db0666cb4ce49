"""The same answers in every format, whole or damaged."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from reference import study
from scipy.io import savemat

import nearer
from nearer.io.formats import files

_, ROWS = study(12, 2, 300)
FRAME = pd.DataFrame(ROWS, columns=["anchor", "near", "far"])
CSV = FRAME.to_csv(index=False).encode()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def halves(path):
    parts = {f"study/{n}.csv": FRAME[150 * n : 150 * n + 150].to_csv() for n in (1, 0)}
    zipped(path, parts | {"__MACOSX/study/._0.csv": b"\0\5", "study/photo.png": b"\x89PNG"})


WRITERS = {
    "a.tsv": lambda path: FRAME.astype(float).to_csv(path, sep="\t"),
    "a.txt": lambda path: np.savetxt(path, ROWS, "%5d", header="anchor near far"),
    "bare.txt": lambda path: np.savetxt(path, ROWS, "%d"),
    "floats.txt": lambda path: np.savetxt(path, ROWS, header="Saved by hand", footer="4 1 2"),
    "gz.zip": lambda path: zipped(path, {"a.csv.gz": gzip.compress(CSV)}),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "a.zip": halves,
    "a.xlsx": lambda path: workbook(path, data=[["Pilot"], [], list(FRAME), *ROWS.tolist()]),
    "bare.xlsx": lambda path: workbook(path, data=ROWS.tolist(), empty=[]),
    "a.parquet": lambda path: (
        pl.DataFrame(FRAME.to_dict("list")).with_columns(pl.col("far") * 1.0).write_parquet(path)
    ),
    "records.json": lambda path: FRAME.to_json(path, orient="records"),
    "columns.json": lambda path: FRAME.to_json(path),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "rows.json": lambda path: FRAME.to_json(path, orient="values"),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.npy": lambda path: np.save(path, ROWS.astype(">f4")),
    "records.npy": lambda path: np.save(path, FRAME.to_records()),
    "a.npz": lambda path: np.savez(path, triplets=ROWS, seed=3),
    "a.mat": lambda path: savemat(path, {"T": ROWS * 1.0, "X": np.full((12, 3), 0.5)}),
    "cells.mat": lambda path: savemat(path, {"T": ROWS.astype(str).astype(object)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_answers(tmp_path, name):
    WRITERS[name](tmp_path / name)
    answers = nearer.read(tmp_path / name)
    assert answers.items.tolist() == list(map(str, range(12)))
    np.testing.assert_array_equal(answers.rows, ROWS)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.astype("Int64").astype("category"), pl.DataFrame(ROWS), ROWS]
)
def test_frames_and_arrays(frame):
    np.testing.assert_array_equal(nearer.read(frame), ROWS)


@pytest.mark.parametrize("name", [name for name in WRITERS if name[-3:] not in ("tsv", "txt")])
@pytest.mark.parametrize("damage", ["empty", "half", "noise"])
def test_a_damaged_file_is_named(tmp_path, name, damage):
    path = tmp_path / name
    WRITERS[name](path)
    whole = path.read_bytes()
    noise = np.random.default_rng(0).bytes(2000)
    path.write_bytes({"empty": b"", "half": whole[: len(whole) // 2 + 3], "noise": noise}[damage])
    with pytest.raises(nearer.InputError, match=name):
        nearer.read(path)


def test_labels_in_a_workbook_stay_as_typed(tmp_path):
    rows = [["007", "NA", "1e3"], ["Müller", "007", "1e3"]]
    workbook(tmp_path / "a.xlsx", one=[list(FRAME), *rows], two=[list(FRAME), rows[0]])
    with pytest.raises(nearer.InputError, match=r"'one', 'two'\. Choose with --sheet"):
        nearer.read(tmp_path / "a.xlsx")
    with pytest.warns(nearer.FitWarning, match="'NA' in row 2 of sheet"):
        assert np.asarray(nearer.read(tmp_path / "a.xlsx", sheet="*")).tolist() == [*rows, rows[0]]


@pytest.mark.parametrize("name", ["a.zip", "a.csv.gz", "a.xlsx", "a.npz"])
def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 1 << 20)
    content = b"1,2,3\n" * 1_000_000
    zipped(tmp_path / name, {"a.csv": content})
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(content))
    with pytest.raises(nearer.InputError, match="unpacks past the limit"):
        nearer.read(tmp_path / name)


def test_pickles_are_never_loaded(tmp_path):
    stream = io.BytesIO()
    np.save(stream, ROWS.astype(object))
    (tmp_path / "a.npy").write_bytes(stream.getvalue())
    with pytest.raises(nearer.InputError, match="not a NumPy array of numbers or text"):
        nearer.read(tmp_path / "a.npy")


def test_large_columns_of_different_types_share_their_labels(tmp_path):
    rows = study(200, 2, 30_000)[1]
    frame = pl.DataFrame(rows, list(FRAME), orient="row")
    as_enums = frame.select(
        pl.col(name)
        .cast(pl.String)
        .cast(pl.Enum(frame[name].unique(maintain_order=True).cast(str)))
        for name in FRAME
    )
    as_numbers = frame.cast({"anchor": pl.UInt8, "near": pl.Float32, "far": pl.UInt64})
    for typed in (as_enums, as_numbers):
        np.testing.assert_array_equal(nearer.read(typed.lazy()).rows, rows)


def test_variables_beside_the_answers(tmp_path):
    is_kept = np.arange(300) % 3 > 0
    np.savez(tmp_path / "a.npz", X=np.where(is_kept[:, None], ROWS, ROWS[:, [0, 2, 1]]), y=is_kept)
    savemat(
        tmp_path / "a.mat", {"data": {"results": np.c_[ROWS, is_kept / 2]}, "grey": [[9, 8, 7]]}
    )
    with pytest.raises(nearer.InputError, match="4 columns"):
        nearer.read(tmp_path / "a.mat")
    for name, options in [("a.npz", {"choice": "y"}), ("a.mat", {"columns": "1,2,3"})]:
        np.testing.assert_array_equal(nearer.read(tmp_path / name, **options).rows, ROWS)


def test_a_list_of_people_is_not_taken_for_answers(tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV)
    (tmp_path / "people.txt").write_text("1,Ann,f\n2,Bo,m\n3,Cy,f\n")
    with pytest.warns(nearer.FitWarning, match="people.txt was left out"):
        assert len(nearer.read(tmp_path)) == 300


def test_a_merged_file_beside_its_parts_is_refused(tmp_path):
    (tmp_path / "all.csv").write_bytes(CSV)
    FRAME[100:200].to_csv(tmp_path / "part.csv")
    with pytest.raises(nearer.InputError, match=r"all\.csv holds the same rows as .*part"):
        nearer.read(tmp_path)
