"""A participant's way through a study, in headless Chromium."""

import shutil
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from reference import slow_but_first
from serving import SHAPES, free_port, until

import nearer
from nearer.data.kinds import kind_named

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
MARKUP = '<img src=x onerror="document.title=1">'


def begin(page):
    for label in ("I agree", "Start"):
        page.get_by_role("button", name=label).click()


def at_question(page, place):
    """Wait for a question, and return its texts."""
    expect(page.locator("#place")).to_have_text(place)
    page.wait_for_selector(".choose:enabled")
    return page.locator(".item").all_inner_texts()


def stored_rows(server):
    answers = nearer.read(server.folder)
    return answers.items[answers.rows].tolist()


@pytest.mark.parametrize(
    "name", ["triplet", "odd-one-out", "most-central", "quadruplet", "pick-2-of-6", "rank-3-of-8"]
)
def test_each_kind_by_touch_mouse_and_keyboard(serve, visit, name):
    server, kind = serve(design={"kind": name, "questions_per_person": 3}), kind_named(name)
    page, picks, shown = visit(server.link, **PHONE), [1, 4, 2][: kind.n_picks], []
    begin(page)
    for number, how in enumerate(("tap", "click", "key"), 1):
        shown.append(at_question(page, f"{number} of 3"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for pick in picks:
            if how == "key":
                page.keyboard.press("ArrowRight" if kind.n_options == 2 else str(pick + 1))
            else:
                getattr(page.locator(".choose").nth(pick), how)()
        if kind.n_picks > 1:
            page.keyboard.press("Enter") if how == "key" else page.get_by_text("Next").click()
    assert page.locator(".code").inner_text() == server.status()["people"][0]["code"]
    chosen = np.tile(sorted(picks) if kind.is_unordered else picks, (3, 1))
    assert stored_rows(server) == kind.answered(np.array(shown, object), chosen).tolist()


@pytest.fixture
def stimuli(request, tmp_path):
    if request.param == "image":
        return SHAPES
    (folder := tmp_path / "clips").mkdir()
    for number in range(3):
        if request.param == "audio":
            with wave.open(str(folder / f"{number}.wav"), "wb") as file:
                file.setparams((1, 1, 8000, 0, "NONE", ""))
                file.writeframes(bytes([number, 200] * 200))
        elif shutil.which("ffmpeg"):
            source = f"color=0x{number}0{number}0f0:s=64x48:d=0.08"
            command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, f"{number}.webm"]
            subprocess.run(command, cwd=folder, check=True)
        else:
            pytest.skip("FFmpeg is not on the PATH")
    return folder


@pytest.mark.parametrize("stimuli", slow_but_first("image", "audio", "video"), indirect=True)
def test_each_item_through_a_dropped_connection_and_a_reload(serve, visit, stimuli):
    page = visit((server := serve(stimuli, design={"questions_per_person": 4})).link)
    begin(page)
    at_question(page, "1 of 4")
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    for number in (1, 2):
        at_question(page, f"{number} of 4")
        assert (
            page.evaluate(
                """[...document.querySelectorAll(".item > :first-child")]
            .map((own) => own.naturalWidth > 0 || own.duration > 0)"""
            )
            == [True] * 3
        )
        page.keyboard.press("ArrowLeft")
    at_question(page, "3 of 4")
    assert server.status()["n_answers"] == 0
    page.route("**/api/answers", lambda route: route.abort(), times=1)
    page.context.set_offline(False)
    page.reload()
    for number in (3, 4):
        at_question(page, f"{number} of 4")
        page.keyboard.press("ArrowRight")
    page.wait_for_selector(".code")
    answers = nearer.read(server.folder)
    assert answers.side.tolist() == ["left", "left", "right", "right"]
    assert (answers.response_time > 0).all()


def test_the_page_keeps_answers_and_the_code_waits_while_storage_fails(serve, visit):
    server = serve(design={"questions_per_person": 1}, recruiting={"completion_code": "DONE"})
    begin(page := visit(server.link))
    at_question(page, "1 of 1")
    away = server.folder.rename(server.folder.with_name("away"))
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#trouble")).to_contain_text("cannot store")
    expect(page.locator("main")).to_contain_text("Saving your answers")
    away.rename(server.folder)
    expect(page.locator(".code")).to_have_text("DONE")
    assert len(stored_rows(server)) == 1


def test_consent_practice_a_break_another_device_and_the_redirect(serve, visit):
    server = serve(
        [MARKUP, "<b>b</b>", "c & d"],
        top={"title": MARKUP},
        design={"questions_per_person": 3, "practice": 1, "break_every": 2},
        text={"instructions": f"Be **quick**. {MARKUP} [x](javascript:alert(1))", "prompt": MARKUP},
        recruiting={"redirect": "https://recruiter.invalid/done?id={id}"},
    )
    link = server.link + "?PROLIFIC_PID=P+1&email=private"
    (page := visit(link)).get_by_text("I do not agree").click()
    expect(page.locator("main")).to_contain_text("nothing was stored")
    assert server.status()["n_found"] == 0
    page.reload()
    page.get_by_text("I agree").click()
    expect(page.locator("main strong")).to_have_text("quick")
    assert page.locator("main img, main a").count() == 0
    page.get_by_role("button", name="Start the practice").click()
    assert set(at_question(page, "Practice 1 of 1")) == {MARKUP, "<b>b</b>", "c & d"}
    assert page.title() == page.locator("h1").inner_text() == MARKUP
    page.keyboard.press("1")
    page.get_by_role("button", name="Start").click()
    shown = at_question(page, "1 of 3")
    page.locator("#help").click()
    page.get_by_text("Back to the question").click()
    assert at_question(page, "1 of 3") == shown
    page.keyboard.down("1")
    at_question(page, "2 of 3")
    page.keyboard.down("1")  # it is still held
    page.keyboard.up("1")
    page.keyboard.press("2")
    expect(page.locator("h1")).to_have_text("Take a break")
    until(lambda: server.status()["n_answers"] == 2)

    (page := visit(link, **PHONE)).get_by_text("I agree").tap()
    at_question(page, "3 of 3")
    page.keyboard.press("1")
    target = "https://recruiter.invalid/done?id=P%201"
    expect(page.get_by_text("Finish and return")).to_have_attribute("href", target)
    assert nearer.read(server.folder).side.tolist() == ["left", "right", "left"]


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not on the PATH")
def test_the_recipe_for_https_under_a_prefix(serve, visit, tmp_path):
    server, port = serve(SHAPES, design={"questions_per_person": 1}), free_port()
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=lab "
        "-keyout privkey.pem -out fullchain.pem",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    recipe = (Path(__file__).parents[2] / "examples" / "nginx.conf").read_text()
    for old, new in {"443": f"127.0.0.1:{port}", ":8000": f":{server.port}"}.items():
        recipe = recipe.replace(old, new, 1)
    folders = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{own}_temp_path {tmp_path};" for own in folders)
        + recipe.replace("/etc/ssl/lab", str(tmp_path))
        + "}"
    )
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            until((tmp_path / "nginx.pid").exists, 20)
            link = f"https://127.0.0.1:{port}/shapes"
            begin(page := visit(link + "?PROLIFIC_PID=P1", ignore_https_errors=True))
            at_question(page, "1 of 1")
            page.keyboard.press("1")
            code = page.locator(".code").inner_text()
            page.goto(server.dashboard.replace(server.link, link + "/"))
            expect(page.locator("tbody tr")).to_contain_text([code])
            expect(page.locator("#link")).to_have_text(link + "/")
            assert server.status()["people"][0]["participant"] == "P1"
        finally:
            proxy.terminate()


def test_a_file_that_cannot_be_shown_is_passed_over_and_reported(serve, visit, tmp_path):
    (folder := tmp_path / "drawings").mkdir()
    for name in "abc":
        (folder / f"{name}.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (folder / "broken.svg").write_text("no drawing")
    server = serve(folder, design={"questions_per_person": 10})
    begin(page := visit(server.link))
    for number in range(1, 11):
        at_question(page, f"{number} of 10")
        page.keyboard.press("1")
    page.wait_for_selector(".code")
    assert [sorted(row) for row in stored_rows(server)] == [["a.svg", "b.svg", "c.svg"]] * 10
    page.goto(server.dashboard)
    expect(page.locator("#warnings")).to_contain_text("broken.svg")


def test_people_without_ids_can_share_a_computer(serve, visit):
    server = serve(design={"questions_per_person": 1})
    begin(page := visit(server.link))
    at_question(page, "1 of 1")
    page.keyboard.press("1")
    code = page.locator(".code").inner_text()
    page.get_by_text("Start again for someone else").click()
    page.get_by_text("That was me").click()
    expect(page.locator(".code")).to_have_text(code)
    page.get_by_text("Start again for someone else").click()
    page.get_by_text("I am someone else").click()
    begin(page)
    at_question(page, "1 of 1")
    assert server.status()["statuses"] == {"finished": 1, "answering": 1}


def test_kept_answers_outlast_another_study_at_the_same_address(serve, visit, tmp_path):
    begin(page := visit((server := serve(design={"questions_per_person": 1})).link))
    at_question(page, "1 of 1")
    first = server.folder.rename(tmp_path / "first")
    serve()
    page.keyboard.press("1")
    expect(page.locator("main")).to_contain_text("does not exist")
    server.folder.rename(tmp_path / "second")
    first.rename(server.folder)
    serve()
    page.reload()
    page.wait_for_selector(".code")
    assert len(stored_rows(server)) == 1
