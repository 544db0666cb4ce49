"""Answers outlast crashes, full disks and edits of the study."""

import resource
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from random import Random

import httpx2
import pytest
from reference import slow_but_first
from serving import SHAPES, WORDS, Person, Process, free_port, texts, until, write_study

import nearer
from nearer.io.store.location import open_database
from nearer.server.study import open_study

LONG = {"questions_per_person": 5000, "random_share": 1.0}


def stored_seconds(server):
    return sorted(nearer.read(server.folder).response_time.tolist())


@pytest.mark.parametrize("database", slow_but_first("sqlite", "postgres"), indirect=True)
def test_acknowledged_answers_survive_kill_9(tmp_path, database):
    """Each answer's time is its question's id, so what was stored can be told apart."""
    folder, port, random = write_study(tmp_path / "study", design=LONG), free_port(), Random(0)
    options, acknowledged, unsure = ["--database", database] if database else [], [], {}

    def work(label):
        try:
            person = server.person(label)
            for question in unsure.pop(label, []):
                unsure[label] = [question]
                person.answer(question, seconds=question["id"]).raise_for_status()
                acknowledged.append(unsure.pop(label)[0]["id"])
            while not is_last:
                for question in person.questions():
                    unsure[label] = [question]
                    person.answer(question, seconds=question["id"]).raise_for_status()
                    acknowledged.append(unsure.pop(label)[0]["id"])
        except httpx2.TransportError:
            pass

    for is_last in (False, False, True):
        server, goal = Process(folder, *options, port=port), len(acknowledged) + 30
        with ThreadPoolExecutor(8) as pool:
            jobs = pool.map(work, "abcdefgh")
            if not is_last:
                until(lambda goal=goal: len(acknowledged) > goal)
                time.sleep(random.random() / 20)
                server.stop()
            list(jobs)
        assert set(acknowledged) <= set(stored_seconds(server))
    server.stop()
    assert stored_seconds(server) == sorted(acknowledged)


def test_a_full_disk_refuses_answers_until_there_is_room(tmp_path):
    server = Process(write_study(tmp_path / "study", design=LONG))
    try:
        first, second = (person := server.person()).questions(2)
        assert person.answer(first, seconds=1).status_code == 200
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, -1))
        assert [person.answer(second, seconds=2).status_code for _ in range(2)] == [503, 503]
        assert stored_seconds(server) == [1]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        assert person.answer(second, seconds=2).status_code == 200
        assert stored_seconds(server) == [1, 2]
    finally:
        server.stop()


def test_a_lost_database_refuses_answers_until_it_is_back(serve, database, request):
    server = serve(database=database)
    first, second = (person := server.person()).questions(2)
    person.answer(first, seconds=1)
    postgres = database and request.getfixturevalue("postgres")
    away = server.folder.with_name("away")
    postgres.crash() if database else server.folder.rename(away)
    try:
        assert [person.answer(second, seconds=2).status_code for _ in range(2)] == [503, 503]
    finally:
        postgres.start() if database else away.rename(server.folder)
    assert person.answer(second, seconds=2).status_code == 200
    assert stored_seconds(server) == [1, 2]


def test_several_processes_share_one_postgres_database(tmp_path, postgres):
    conditions = {"one": {}, "two": {}}
    design = {"questions_per_person": 12, "random_share": 1.0}
    folder = write_study(tmp_path / "study", design=design, conditions=conditions)
    with ThreadPoolExecutor(16) as pool:
        servers = list(pool.map(lambda _: Process(folder, "--database", postgres.url), range(2)))

        def take_part(number):
            """Each person is at both servers at once."""
            session = servers[number % 2].person(f"P{number // 2}").session
            for server in cycle(servers):
                if not (questions := (person := Person(server.client, session)).questions(2)):
                    return session["token"]
                for question in questions:
                    person.answer(question, seconds=question["id"]).raise_for_status()

        try:
            assert len(set(pool.map(take_part, range(16)))) == 8
            assert servers[1].status()["conditions"] == {"one": 4, "two": 4}
        finally:
            for server in servers:
                server.stop()
    seconds = stored_seconds(servers[0])
    assert len(seconds) == len(set(seconds)) == 8 * 12
    assert not (folder / "study.db").exists()


def test_edits_of_items_and_kind_leave_the_answers_as_they_were(serve, database):
    person = (server := serve(database=database)).person("P1")
    *early, late = person.questions(4)
    for question in early:
        person.answer(question)
    removed = texts(early[0])[0]
    items = ["new", *(own for own in reversed(WORDS) if own != removed)]
    server = serve(items, database=database, design={"kind": "odd-one-out"})
    assert server.notes == [
        "These items are new: 'new'.",
        f"These are no longer asked about, though their answers stay: {removed!r}.",
    ]
    resumed, *others = server.person("P1").finish()
    assert resumed == late
    assert [own["kind"] for own in others] == ["odd-one-out"] * 2
    assert not any(removed in texts(own) for own in others)
    answers = nearer.read(server.folder)
    assert answers.items[answers.rows[:4]].tolist() == [texts(own) for own in (*early, late)]
    assert [str(answers.kinds[at]) for at in answers.kind_of] == [
        *["triplet"] * 4,
        *["odd-one-out"] * 2,
    ]


def test_a_picture_that_was_shown_cannot_change(serve, tmp_path):
    (pictures := tmp_path / "pictures").mkdir()
    sources = sorted(SHAPES.iterdir())
    for name, source in zip("abc", sources, strict=False):
        shutil.copy(source, pictures / f"{name}.png")
    (server := serve(pictures)).person("P1").finish()
    shutil.copy(sources[5], pictures / "a.png")
    urls = [own["url"] for own in server.person().questions(1)[0]["items"]]
    originals = {path.read_bytes() for path in sources[:3]}
    assert {server.client.get(url).content for url in urls} == originals
    with pytest.raises(nearer.InputError, match=r"have been shown .a\.png"):
        serve(pictures)
    shutil.rmtree(pictures)
    server = serve(pictures)
    assert {server.client.get(url).content for url in urls} == originals


def test_a_newer_schema_is_refused(serve, database):
    server = serve(database=database)
    with open_database(server.folder) as connection, connection.writing():
        connection.run("UPDATE study SET version = version + 1")
    with pytest.raises(nearer.InputError, match="newer nearer"):
        nearer.read(server.folder)


def test_a_study_cannot_be_pointed_away_from_its_answers(serve, postgres):
    (server := serve()).person().finish()
    with pytest.raises(nearer.InputError, match="keeps its answers in"):
        open_study(server.folder, None, [], postgres.url)


def test_validation_questions_outlast_an_edit_of_the_items(serve):
    def shared(items):
        person = serve(items, design={"validation": 6}).person()
        return {frozenset(texts(own)) for own in person.finish()}

    before = shared(WORDS)
    removed = min(min(before, key=sorted))
    after = shared([*(own for own in WORDS if own != removed), "new"])
    assert {own for own in before if removed not in own} <= after
    assert not any(removed in own for own in after)


def test_a_server_hands_out_files_that_another_has_added(serve, tmp_path):
    pictures = shutil.copytree(SHAPES, tmp_path / "pictures")
    late = (pictures / "blue-0.png").rename(tmp_path / "blue-0.png")
    server = serve(pictures)
    late.rename(pictures / late.name)
    study, _ = open_study(server.folder, None, [], None)
    response = server.client.get(study.items[24].shown["url"])
    assert response.content == (SHAPES / late.name).read_bytes()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_study_is_one_database_file(tmp_path, how):
    server = Process(write_study(tmp_path / "study", design={"random_share": 1.0}))
    server.person().finish()
    until(lambda: server.status()["choosing"])
    server.process.send_signal(how)
    assert server.process.wait(60) == (130 if how == signal.SIGINT else 0)
    server.stop()
    assert [path.name for path in server.folder.glob("study.db*")] == ["study.db"]
    assert len(stored_seconds(server)) == 6
