"""What the server refuses, and what it keeps to itself."""

import socket
from contextlib import suppress
from pathlib import Path

import pytest
from serving import SHAPES, Process, write_study

import nearer
from nearer.io.store.location import open_database


def stored_bytes(server):
    return b"".join(path.read_bytes() for path in server.folder.glob("study.db*"))


def test_only_named_parameters_are_stored_and_no_address(serve):
    server = serve(recruiting={"other_parameters": ["STUDY_ID"]})
    server.client.headers.update({"X-Forwarded-For": "192.0.2.77", "User-Agent": "Zebra"})
    server.person("P1", STUDY_ID="kept-one", email="dropped-one").finish()
    content = stored_bytes(server)
    assert b"kept-one" in content
    assert not any(own in content for own in (b"dropped-one", b"192.0.2", b"127.0.0", b"Zebra"))


def test_the_dashboard_needs_its_secret(serve):
    person = (server := serve()).person("P1")
    pages = "", "status", "answers.csv", "participants.csv", "report.html", "map.svg"
    for secret in ("x", "é", person.session["token"], server.dashboard.split("/")[-2][:-1]):
        base = f"/dashboard/{secret}/"
        refusals = [
            *(server.client.get(base + page) for page in pages),
            server.client.post(base + "state", json={"state": "closed"}),
            server.client.post(base + "erase", json={"participant": "P1"}),
        ]
        assert {own.status_code for own in refusals} == {403}
    assert server.status()["state"] == "open"
    assert server.status()["n_found"] == 1


def test_a_participant_answers_only_their_own_questions(serve):
    server = serve()
    one, other = server.person("P1"), server.person("P2")
    (question,) = one.questions(1)
    assert other.answer(question).status_code == 404
    for header in ("Bearer nobody", "Bearer", "Basic " + one.session["token"], ""):
        other.headers["Authorization"] = header
        assert {other.answer(question).status_code, other.get("questions").status_code} == {401}
    assert one.questions(1) == [question]


def test_stimuli_hide_their_names_and_nothing_else_can_be_fetched(serve):
    server = serve(SHAPES)
    response = server.person().get("questions")
    pictures = {path.read_bytes(): path.name for path in SHAPES.iterdir()}
    fetched = server.client.get(response.json()[0]["items"][0]["url"])
    name = pictures[fetched.content]
    assert name.removesuffix(".png") not in response.text + str(fetched.headers)
    for path in (
        "study.toml",
        "study.db",
        "stimuli/",
        f"stimuli/{name}",
        "stimuli/..%2Fstudy.db",
        "stimuli/%2e%2e/study.toml",
        "participant.html",
    ):
        assert server.client.get("/" + path).status_code == 404


def test_malformed_answers_are_refused_with_the_cause(serve):
    person = (server := serve()).person()
    (question,) = person.questions(1)
    headers = person.headers | {"Content-Type": "application/json"}
    for fields, cause in {
        '"choice": [2]': "positions 0 to 1",
        '"choice": [-1]': "positions 0 to 1",
        '"choice": [0, 1]': "must hold 1",
        '"choice": []': "must hold 1",
        '"choice": [true]': "choice.0",
        '"choice": 0': "choice",
        '"choice": [0], "seconds": -1': "seconds",
        '"choice": [0], "seconds": NaN': "seconds",
        '"choice": [0], "id": 1e40': "id",
        '"choice": ' + "[" * 5000: "JSON",
    }.items():
        body = f'{{"id": {question["id"]}, {fields}}}'
        refusal = server.client.post("/api/answers", content=body, headers=headers)
        assert refusal.status_code == 400
        assert cause in refusal.json()["error"]
    post = server.client.post
    assert post("/api/answers", content="{}", headers=person.headers).status_code == 415
    assert post("/api/answers", content=" " * 20_000, headers=headers).status_code == 413
    assert post("/api/answers", content=iter([b" " * 9000] * 3), headers=headers).status_code == 413
    assert {person.get(f"questions?count={own}").status_code for own in (0, -1, "x", "²")} == {400}
    for label in ("a\0b", "a\nb", "x" * 201, ["P1"], True, " "):
        assert server.arrive(PROLIFIC_PID=label).status_code == 400
    assert person.questions(1) == [question]


def test_a_flood_is_slowed_but_a_classroom_is_not(serve):
    server = serve()
    flooder, *others = [server.person(f"P{number}") for number in range(150)]
    refusal = next(
        own for own in (flooder.get("session") for _ in range(20_000)) if own.status_code != 200
    )
    assert refusal.status_code == 429
    assert int(refusal.headers["Retry-After"]) >= 1
    assert all(own.questions(1) for own in others)


def test_formulas_stay_text_in_the_downloads_and_are_read_back(serve):
    server = serve(["=1+1", "@SUM(A1)", '"quoted", too'])
    server.person("=cmd|calc").finish()
    for name in ("answers.csv", "participants.csv"):
        text = server.client.get(server.dashboard + name).text
        assert "'=cmd|calc" in text
        assert ",=" not in text
        assert "\n=" not in text
    answers = nearer.read(server.folder)
    assert set(answers.items) == {"=1+1", "@SUM(A1)", '"quoted", too'}
    assert set(answers.participant.tolist()) == {"=cmd|calc"}


def test_erasing_leaves_no_trace_of_the_person(serve, database):
    server = serve(database=database, recruiting={"other_parameters": ["note"]})
    (gone := server.person("to-be-forgotten", note="private-remark")).finish()
    server.person("stays").finish()
    if database:  # as the server does by itself, sooner or later
        with open_database(server.folder) as connection:
            connection.run("ANALYZE")
    assert server.order("erase", participant="to-be-forgotten").status_code == 200
    assert server.order("erase", participant="to-be-forgotten").status_code == 404
    assert gone.get("questions").status_code == 401
    assert nearer.read(server.folder).participant.tolist() == ["stays"] * 6
    traces = b"to-be-forgotten", b"private-remark", gone.session["token"].encode()
    content = stored_bytes(server)
    if database:
        with open_database(server.folder) as connection:
            connection.run("CHECKPOINT")
            (name,) = connection.one("SELECT current_setting('data_directory')")
        content = b"".join(path.read_bytes() for path in Path(name).glob("base/*/*"))
    assert b"stays" in content
    assert not any(own in content for own in traces)


def test_erasing_is_completed_once_a_reader_lets_go(serve):
    (server := serve()).person("to-be-forgotten").finish()
    with open_database(server.folder) as reader:
        reader.run("BEGIN")
        reader.run("SELECT * FROM participants")
        assert server.order("erase", participant="to-be-forgotten").status_code == 200
        assert server.status()["is_purging"]
    with open_database(server.folder) as connection:
        connection.purge()
    assert not server.status()["is_purging"]
    assert b"to-be-forgotten" not in stored_bytes(server)


@pytest.mark.parametrize("origins", [[], ["https://lab.invalid"]])
def test_other_sites_may_use_the_api_only_if_named(serve, origins):
    headers = {
        "Origin": "https://lab.invalid",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, content-type",
    }
    server = serve(recruiting={"allowed_origins": origins})
    response = server.client.options("/api/answers", headers=headers)
    assert response.headers.get_list("Access-Control-Allow-Origin") == origins


def test_the_command_listens_on_loopback_and_refuses_endless_headers(tmp_path):
    server = Process(write_study(tmp_path / "study", design={"random_share": 1.0}))
    try:
        assert server.link.startswith("http://127.0.0.1:")
        assert server.client.get("/", headers={"Cookie": "x" * 30_000}).status_code == 200
        with socket.create_connection(("127.0.0.1", server.client.base_url.port), 30) as connection:
            with suppress(ConnectionError):
                connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\nX: " + b"x" * 70_000)
            assert connection.recv(999).endswith(b"headers are too long.")
        assert server.person().finish()
    finally:
        server.stop()
