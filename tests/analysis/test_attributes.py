"""Attributes, against brute force, scikit-learn and known truth."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from reference import ROOT, real_export, study
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import nearer
from nearer.analysis.attributes import find_relations
from nearer.data.attributes import Attribute
from nearer.io.features.attributes import read_attributes

ITEMS = np.array(["ant", "bee", "cat", "dog", "eel", "fox"], object)
CLEAN = """item,legs,Class
ant,6,Insect
bee,6,Insect
cat,4,Mammal
dog,4,Mammal
eel,,
fox,4.5,Mammal
"""


@cache
def fitted():
    return nearer.OrdinalEmbedding(3).fit(study(40, 3, 3000)[1])._fitted()


def relations(*columns, categories=()):
    items = fitted().map.items
    attributes = [Attribute(str(at), items, own, categories) for at, own in enumerate(columns)]
    return find_relations(fitted(), attributes, np.random.default_rng(0))


def test_the_score_is_that_of_leaving_each_item_out():
    points = fitted().map.points
    values = points @ [1, -2, 0] + points.std() * np.random.default_rng(0).standard_normal(40)
    values[:3] = np.nan
    (found,) = relations(values)
    points, values = points[3:], values[3:]
    ridge = Ridge(points.var(axis=0).sum() / 20)
    errors = values - cross_val_predict(ridge, points, values, cv=LeaveOneOut())
    baseline = [own - np.delete(values, at).mean() for at, own in enumerate(values)]
    assert found.r_squared == pytest.approx(1 - errors @ errors / np.dot(baseline, baseline))
    np.testing.assert_allclose(found.correlations[0], np.corrcoef(values, points.T)[0, 1:])
    assert (found.n_items, found.p_value) == (37, 0.001)


def test_a_middle_category_is_classified_too():
    points = fitted().map.points
    codes = points[:, 0].argsort().argsort() * 3 // 40
    (found,) = relations(codes.astype(float), categories=("a", "b", "c"))
    theirs = cross_val_predict(LinearDiscriminantAnalysis(), points, codes, cv=LeaveOneOut())
    assert found.accuracy == pytest.approx((theirs == codes).mean(), abs=0.051)
    assert found.accuracy > 0.8
    assert (found.axes[0], found.commonest_share) == (0, 14 / 40)


@pytest.mark.parametrize("categories", [(), ("a", "b", "c")])
def test_shuffled_attributes_are_related_one_time_in_twenty(categories):
    random, axis = np.random.default_rng(0), fitted().map.points[:, 0]
    values = (np.arange(40) // 17).astype(float) if categories else np.exp(axis / axis.std())
    found = relations(*(random.permutation(values) for _ in range(600)), categories=categories)
    assert 0.03 < np.mean([own.is_related for own in found]) < 0.07
    assert min(own.q_value for own in found) > 0.05
    assert np.mean([own.r_squared for own in found]) < 0


def test_expression_race_and_sex_are_the_strong_axes_of_faces():
    answers = nearer.read(real_export("triplettools_faces36.csv"))
    model = nearer.OrdinalEmbedding().fit(answers)
    parts = [own.removesuffix(".png").split("-") for own in model.items_]
    columns = {"race": [own[1][0] for own in parts], "sex": [own[1][1] for own in parts]}
    table = pl.DataFrame(
        {"item": model.items_.tolist(), **columns, "expression": [own[-1] for own in parts]}
    )
    found = find_relations(
        model._fitted(), read_attributes(table, model.items_)[0], np.random.default_rng(0)
    )
    assert all(own.is_related and own.accuracy > 0.9 for own in found)
    strongest = {own.attribute.name: own.axes[0] for own in found}
    assert (strongest["expression"], strongest["race"]) == (0, 1)
    assert strongest["sex"] in (2, 3)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("4.5", "4,5"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "My animals\n\n" + CLEAN,
        "\ufeff"
        + CLEAN.replace("cat,4,Mammal", "pictures/CAT.jpg, 4 , mammal ").replace(
            "eel,,", "eel,NA,n/a"
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    legs, kind = read_attributes(tmp_path / "a.csv", ITEMS)[0]
    np.testing.assert_array_equal(legs.of(ITEMS), [6, 6, 4, 4, np.nan, 4.5])
    np.testing.assert_array_equal(kind.of(ITEMS), [0, 0, 1, 1, np.nan, 1])
    assert (kind.name, kind.categories) == ("Class", ("Insect", "Mammal"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.5", "four"), "'four' in line 7"),
        (CLEAN + "ant,6,Insect\n", "a second row for 'ant' in line 8"),
        ("item,size\nelk,1\nyak,2\n", "must name the items"),
        ("item,size\nant,1\nbee,1\n", "no attribute"),
    ],
)
def test_bad_tables_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(nearer.InputError, match=message):
        read_attributes(tmp_path / "a.csv", ITEMS)


def test_the_command_reports_attributes_and_leaves_the_map_as_it_is(run, tmp_path):
    colours, known = (ROOT / "examples" / name for name in ("colours.csv", "colour_attributes.csv"))
    status, printed, _ = run("fit", colours, "--attributes", known, "--figures", "svg", "-o", "out")
    assert not status
    assert "The map is related to" in printed
    rows = json.loads((tmp_path / "out" / "summary.json").read_text())["attributes"]
    assert pl.read_csv("out/attributes.csv")["attribute"].to_list() == [
        own["attribute"] for own in rows
    ]
    assert {own["attribute"]: own["related"] for own in rows} == {
        "warmth": True,
        "lightness": True,
        "letters": False,
    }
    assert (tmp_path / "out" / "attributes.svg").exists()
    page = BeautifulSoup((tmp_path / "out" / "report.html").read_text("utf-8"), "html.parser")
    cells = list(page.select_one("#attributes table").stripped_strings)
    assert [own for own in cells if own in ("yes", "doubtful", "no")] == ["yes", "doubtful", "no"]

    before = (tmp_path / "out" / "embedding.csv").read_text()
    assert not run("fit", colours, "--no-report", "-o", "out")[0]
    assert (tmp_path / "out" / "embedding.csv").read_text() == before
    assert not list((tmp_path / "out").glob("attribute*"))
