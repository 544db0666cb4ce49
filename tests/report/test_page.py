"""The report in headless Chromium: by mouse, keyboard and touch, saved and printed."""

import io
from functools import cache
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from labelled_studies import ODD_LABELS, count_overlaps, labelled_study, pictures_for
from PIL import Image
from playwright.sync_api import expect
from reference import slow_but_first, study

import nearer

NAMES = ["D16", "D1", "D10", "big_red_dog", "赤い林檎", *ODD_LABELS]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@cache
def analysis_of(n_items, dimension):
    answers = labelled_study(n_items, dimension, max(30 * n_items, 3000), NAMES[-n_items:])
    model = nearer.OrdinalEmbedding(dimension).fit(answers)
    sides = np.where(model.embedding_[:, 0] > 0, "$$right$$", "<u>left")
    table = {"item": model.items_.tolist(), "side": sides, "height": model.embedding_[:, -1]}
    analysis = nearer.analyse(answers, model, attributes=pl.DataFrame(table))
    return analysis, analysis.html()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report. Any warning, error or request fails the test."""
    troubles, contexts, address = [], [], (tmp_path / "report.html").as_uri()

    def open_report(text, **device):
        (tmp_path / "report.html").write_text(text, "utf-8")
        contexts.append(
            browser.new_context(**device or {"viewport": {"width": 1280, "height": 1000}})
        )
        page = contexts[-1].new_page()
        page.on(
            "console", lambda own: own.type in ("warning", "error") and troubles.append(own.text)
        )
        page.on("pageerror", lambda error: troubles.append(error))
        page.on(
            "request",
            lambda own: own.url.startswith(("file:", "data:", "blob:")) or troubles.append(own.url),
        )
        page.goto(address)
        page.locator("#stage").scroll_into_view_if_needed()
        return settled(page)

    yield open_report
    for context in contexts:
        context.close()
    assert not troubles


def settled(page):
    """Wait until the view has stood still for some frames."""
    page.evaluate(
        """async () => {
            const state = () => JSON.stringify([shown.view, shown.frame]);
            for (let frames = 0, calm = 0, last; calm < 6; calm++) {
                if (frames++ > 600) throw new Error("The map does not settle");
                await Promise.race([drawing, new Promise((go) => setTimeout(go, 50))]);
                await new Promise(requestAnimationFrame);
                if (!shown?.layout || shown.pause || last !== (last = state())) calm = 0;
            }
        }"""
    )
    return page


def view(page):
    return settled(page).evaluate("shown.view")


def spot(page, label):
    """Where the item's dot is in the window."""
    x, y = settled(page).evaluate("label => shown.pixel(labels.indexOf(label))", label)
    stage = page.locator("#stage").bounding_box()
    return stage["x"] + x, stage["y"] + y


def boxes(page):
    return settled(page).evaluate("shown.layout.boxes.map((box) => [box.x, box.y, box.w, box.h])")


def is_inside(point, box):
    return 0 <= point[0] - box["x"] <= box["width"] and 0 <= point[1] - box["y"] <= box["height"]


def chosen(page):
    return page.locator("#card span").first


def saved(page, kind):
    with page.expect_download() as download:
        page.click(f"#{kind}")
    return download.value.path()


@pytest.mark.parametrize(
    ("n_items", "dimension"), slow_but_first((100, 3), (10, 1), (100, 1), (10, 2), (2000, 4))
)
def test_every_label_is_shown_or_counted_and_stays_text(opened, n_items, dimension):
    analysis, text = analysis_of(n_items, dimension)
    page = opened(text)
    assert "P1" in page.inner_text("#people")
    assert "<i>p</i>" not in page.inner_text("body")
    assert page.locator("b, i, u").count() == 0
    assert count_overlaps(drawn := boxes(page)) == 0
    words = [
        "".join(own.itertext())
        for own in ElementTree.parse(saved(page, "svg")).iterfind(".//{*}text")
    ]
    if n_items <= 100:
        assert len(drawn) == n_items
        assert set(words) >= set(analysis.model.items_)
    else:
        assert f"{len(drawn)} of 2,000 items in view are labelled" in words
    assert any(own.startswith("Dimension 1") for own in words)
    assert {"0", "0.5"} <= set(words) or {"0", "1"} <= set(words)  # ticks
    assert {"<u>left", "$$right$$"} <= {
        own.replace("\u200b", "") for own in words
    } or "height" in words

    page.fill("#find", "<b>x</b>")
    nearest = analysis.neighbours(5).filter(item="<b>x</b>")["other"].to_list()
    expect(page.locator("#card span")).to_have_text(["<b>x</b>", *nearest])
    page.fill("#find", "")
    expect(page.locator("#card")).to_be_hidden()
    assert page.locator("#positions tr").count() == (n_items + 1 if dimension == 1 else 0)


def test_the_share_and_the_places_follow_the_axes(opened):
    analysis, text = analysis_of(100, 3)
    page, points = opened(text), analysis.model.embedding_
    page.select_option("#up", "3")
    share = points[:, [0, 2]].var(axis=0).sum() / points.var(axis=0).sum()
    expect(page.locator("#share")).to_contain_text(f"{share:.0%} of the variance")
    assert settled(page).evaluate("shown.scene.ys[labels.indexOf('item1')]") == pytest.approx(
        points[analysis.model.items_ == "item1", 2][0] / analysis.summary["distance_unit"], rel=1e-5
    )
    # A length is the same across as up.
    one, other = (np.array(spot(page, own)) for own in ("item1", "item2"))
    offset = np.diff(points[np.isin(analysis.model.items_, ["item1", "item2"])], axis=0)[0]
    across, up = (other - one) / offset[[0, 2]]
    assert across == pytest.approx(-up, rel=0.01)


def test_finding(opened):
    page = opened(analysis_of(100, 3)[1])
    for text, label in [("d1", "D1"), ("Red Dog", "big_red_dog"), ("林檎", "赤い林檎")]:
        page.fill("#find", "")
        page.type("#find", text)
        expect(chosen(page)).to_have_text(label)
    page.fill("#find", "D1")
    expect(page.locator("#matches button")).to_have_text(["D1", "D10", "D16"])
    page.click("#matches button >> nth=2")
    expect(chosen(page)).to_have_text("D16")
    page.fill("#find", "nothing")
    expect(page.locator("#matches")).to_contain_text("No item matches")
    expect(page.locator("#card")).to_be_hidden()


def test_the_mouse_and_the_wheel(opened):
    page = opened(analysis_of(100, 3)[1])
    page.mouse.click(*spot(page, "item7"))
    expect(chosen(page)).to_have_text("item7")
    assert not is_inside(spot(page, "item7"), page.locator("#card").bounding_box())

    before, scrolled = view(page), page.evaluate("scrollY")
    page.mouse.wheel(0, 60)
    page.wait_for_function("before => scrollY > before", arg=scrolled)
    assert view(page) == before

    stage = page.locator("#stage").bounding_box()
    far = stage["x"] + stage["width"] * 0.6, stage["y"] + stage["height"] * 0.85
    page.mouse.move(*far)
    page.keyboard.down("Control")
    for _ in range(14):
        page.mouse.wheel(0, -120)
    page.keyboard.up("Control")
    assert view(page)["zoom"] > 5
    assert is_inside(spot(page, "item7"), stage)

    x, y = spot(page, "item7")
    page.mouse.down()
    page.mouse.move(far[0] - 60, far[1] - 40, steps=4)
    page.mouse.up()
    assert spot(page, "item7") == pytest.approx((x - 60, y - 40), abs=1)


def test_the_keyboard(opened):
    analysis, text = analysis_of(100, 3)
    page = opened(text)
    home = view(page)
    page.focus("#svg")
    page.keyboard.press("Tab")
    for key, name, sign in [
        ("ArrowRight", "x", 1),
        ("ArrowDown", "y", -1),
        ("+", "zoom", 1),
        ("-", "zoom", -1),
    ]:
        before = view(page)
        page.keyboard.press(key)
        assert sign * (view(page)[name] - before[name]) > 0.01
    page.keyboard.press("0")
    assert view(page) == pytest.approx(home)
    for label in analysis.model.items_[analysis.model.embedding_[:, 0].argsort()[:2]]:
        page.keyboard.press("n")
        expect(chosen(page)).to_have_text(label)
    for _ in range(8):
        page.keyboard.press("+")
    assert is_inside(spot(page, label), page.locator("#stage").bounding_box())
    page.keyboard.press("Escape")
    expect(page.locator("#card")).to_be_hidden()


def test_touch_on_a_phone(opened):
    page = opened(analysis_of(100, 3)[1], **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth <= 390")
    assert count_overlaps(drawn := boxes(page)) == 0
    assert len(drawn) == 100
    page.touchscreen.tap(*spot(page, "item7"))
    expect(chosen(page)).to_have_text("item7")
    assert not is_inside(spot(page, "item7"), page.locator("#card").bounding_box())
    screen = page.context.new_cdp_session(page)

    def swipe(*fingers):
        for step in range(13):
            points = [
                {"x": x + dx * step / 12, "y": y + dy * step / 12} for x, y, dx, dy in fingers
            ]
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            page.wait_for_timeout(20)
        page.wait_for_timeout(120)  # or the page would fly on
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    scrolled = page.evaluate("scrollY")
    swipe((*spot(page, "item7"), 0, -80))
    assert page.evaluate("scrollY") > scrolled + 30
    x, y = spot(page, "item7")
    swipe((200, y, -40, 0), (240, y, 40, 0))
    assert view(page)["zoom"] == pytest.approx(3, rel=0.02)
    x, y = spot(page, "item7")
    swipe((220, y, 30, 30))
    assert spot(page, "item7") == pytest.approx((x + 30, y + 30), abs=2)


def test_the_view_survives_colour_and_size_and_the_controls_are_true_after_back(opened, tmp_path):
    page = opened(analysis_of(100, 3)[1])
    page.fill("#find", "item7")
    page.click("#closer", click_count=2)
    before = view(page)
    assert before["zoom"] > 2
    page.select_option("#colour", "Dimension 3")
    assert view(page) == pytest.approx(before, rel=0.01, abs=0.01)
    page.set_viewport_size({"width": 800, "height": 700})
    assert view(page) == pytest.approx(before, rel=0.01, abs=0.01)
    expect(chosen(page)).to_have_text("item7")

    page.select_option("#up", "3")
    page.uncheck("#regions")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    scene = settled(page).evaluate(
        "[shown.scene.up, shown.scene.hasRegions, shown.scene.colouring.name]"
    )
    controls = (
        page.input_value("#up"),
        page.is_checked("#regions"),
        page.inner_text("#colour :checked"),
    )
    assert scene == [int(controls[0]), *controls[1:]]


def test_pictures_are_all_drawn_selected_saved_and_printed(opened, tmp_path):
    answers = nearer.read(study(62, 2, 2500)[1])
    colours = pictures_for(answers.items.tolist(), tmp_path / "pictures")
    page = opened(
        nearer.analyse(answers, nearer.OrdinalEmbedding(2), images=tmp_path / "pictures").html()
    )
    drawn = boxes(page)
    assert count_overlaps(drawn) == 0
    labels, stage = (
        page.evaluate("shown.layout.boxes.map((box) => labels[box.item])"),
        page.locator("#stage").bounding_box(),
    )
    assert len(drawn) == 62
    page.emulate_media(media="print")
    page.wait_for_selector("#printed canvas")  # a browser tells of printing before it reflows
    page.add_style_tag(content="body { width: 650px; }")  # of a sheet of paper
    printed = page.locator("#printed canvas").screenshot()
    page.emulate_media(media="null")
    page.reload()
    for image in (saved(settled(page), "png"), io.BytesIO(printed)):
        pixels = np.asarray(Image.open(image).convert("RGB"), int)
        scale = pixels.shape[1] / stage["width"]
        for label, (x, y, w, h) in zip(labels, drawn, strict=True):
            found = pixels[round(scale * (y + h / 2)), round(scale * (x + w / 2))]
            assert np.abs(found - colours[int(label)]).max() < 12
    assert len(ElementTree.parse(saved(page, "svg")).findall(".//{*}image")) == 62
    assert page.pdf().count(b"/Subtype /Image") > 0

    page.locator("#stage").scroll_into_view_if_needed()
    assert boxes(page) == drawn
    for label, (x, y, w, h) in list(zip(labels, drawn, strict=True))[::6]:
        for corner in ((x + 3, y + 3), (x + w - 3, y + h - 3)):
            page.hover("#stage", position=dict(zip("xy", corner, strict=True)))
            expect(chosen(page)).to_have_text(label)


def test_wide_regions_never_turn_the_map_dark(opened):
    page = opened(nearer.analyse(study(250, 2, 500)[1], nearer.OrdinalEmbedding(2)).html())
    page.uncheck("#names")
    pixels = np.asarray(Image.open(saved(settled(page), "png")).convert("L"))
    rows, columns = (slice(own * 2 // 5, own * 3 // 5) for own in pixels.shape)
    assert 195 < np.median(pixels[rows, columns]) < 230


def test_the_reason_for_a_flag_is_in_view_on_a_phone(opened):
    answers = labelled_study(10, 2, 900)
    seconds = np.where(answers.participant == "q", 0.1, 2.0)
    timed = nearer.Answers(
        answers.items, answers.rows, participant=answers.participant, response_time=seconds
    )
    reason = opened(nearer.analyse(timed).html(), **PHONE).locator(".reason")
    assert "second" in reason.inner_text() or " s" in reason.inner_text()
    assert reason.bounding_box()["x"] + reason.bounding_box()["width"] < 390


@pytest.mark.parametrize("count", [1, 12])
def test_a_tiny_study_says_what_is_not_known(opened, count):
    page = opened(nearer.analyse(study(3, 2, count)[1]).html())
    assert "is not known" in page.inner_text(".finding")
    assert len(boxes(page)) == 3


def test_a_long_key_leaves_the_map_its_room_on_a_phone(opened):
    answers = labelled_study(90, 2, 2000).bare()
    kinds = [f"a long category {at % 30}" for at in range(90)]
    table = pl.DataFrame({"item": answers.items.tolist(), "kind": kinds})
    analysis = nearer.analyse(answers, nearer.OrdinalEmbedding(2), attributes=table)
    page = opened(analysis.html(), **PHONE)
    before = page.evaluate("shown.frame.height")
    page.select_option("#colour", "kind")
    assert settled(page).evaluate("shown.frame.height") > 0.85 * before
    words = {
        "".join(own.itertext())
        for own in ElementTree.parse(saved(page, "svg")).iterfind(".//{*}text")
    }
    assert words >= set(kinds)
    assert any("8 of 30 arrows" in own for own in words)

    (figure := analysis.figure("attributes")).draw_without_rendering()
    assert (
        figure.bbox.padded(1).count_contains(
            figure.axes[0].get_legend().get_window_extent().corners()
        )
        == 4
    )
    assert figure.axes[0].bbox.height > 250
