"""What participants are asked through the API, and what is read back."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest
from serving import WORDS, texts

import nearer
from nearer.design.simulation import paper_observer
from nearer.io.write.tidy import answers_table

KINDS = ["triplet", "odd-one-out", "most-central", "quadruplet", "pick-2-of-5", "rank-3-of-5"]
PLACES = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 2)), strict=True))


def as_the_truth_would(question):
    """The picks of someone who sees PLACES without noise, worked out apart from nearer."""
    points = np.array([PLACES[own] for own in texts(question)])
    between = np.linalg.norm(points[:, None] - points, axis=2)
    costs = {
        "odd-one-out": -between.sum(axis=1),
        "most-central": between.sum(axis=1),
        "quadruplet": between[[0, -2], [1, -1]],
    }.get(question["kind"], between[0, 1:])
    return np.argsort(costs)[: question["picks"]].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_answers_of_each_kind_are_read_as_they_were_meant(serve, database, kind):
    design = {"kind": kind, "questions_per_person": 24, "practice": 2, "attention_checks": 4}
    server = serve(database=database, design=design)
    met = server.person("P1").finish(as_the_truth_would)
    assert [own.get("practice", False) for own in met] == [True] * 2 + [False] * 24

    answers = nearer.read(server.folder)
    assert (len(answers), str(answers.commonest_kind)) == (20, kind)
    assert set(answers.attention_checks) == {4}
    assert set(answers.failed_checks) == {0}
    assert set(answers.response_time) == {1.5}
    assert set(answers.participant.tolist()) == {"P1"}
    truth = paper_observer(np.array(WORDS, object), np.array(list(PLACES.values())))
    assert truth.accuracy(answers) == 1


def test_checks_count_against_who_fails_them_and_validation_is_shared(serve):
    server = serve(design={"questions_per_person": 20, "attention_checks": 5, "validation": 6})
    server.person("good").finish(as_the_truth_would)
    server.person("bad").finish(lambda own: [1 - as_the_truth_would(own)[0]])
    table = answers_table(answers := nearer.read(server.folder))
    assert dict(table["participant", "failed_checks"].unique().rows()) == {"good": 0, "bad": 5}
    shared = answers[answers.sampler == "validation"]
    counts = Counter((anchor, *sorted(options)) for anchor, *options in shared.rows.tolist())
    assert len(shared) == 12
    assert all(count % 2 == 0 for count in counts.values())


def test_sides_are_shuffled_and_stored(serve):
    server = serve(design={"questions_per_person": 1, "validation": 1})
    shown = Counter(tuple(texts(server.person().finish()[0])) for _ in range(30))
    assert len(shown) == 2
    assert len({own[0] for own in shown}) == 1
    assert set(nearer.read(server.folder).side.tolist()) == {"left"}


def test_a_resent_answer_counts_once_and_the_first_stands(serve, database):
    person = (server := serve(database=database)).person("P1")
    first, second, *_ = questions = person.questions()
    assert person.questions() == questions
    assert [person.answer(first, [own]).status_code for own in (1, 1, 0)] == [200, 200, 409]
    assert server.person("P1").questions()[0] == second
    assert server.person("P1").session == person.session | {"n_answered": 1}
    answers = nearer.read(server.folder)
    assert answers.items[answers.rows].tolist() == [[texts(first)[at] for at in (0, 2, 1)]]


def test_the_code_comes_only_after_the_last_answer(serve, database):
    recruiting = {
        "id_parameter": "id",
        "other_parameters": ["wave"],
        "completion_code": "C0DE42",
        "redirect": "https://sona.invalid/credit?who={id}&cc={code}&w={wave}",
    }
    server = serve(database=database, recruiting=recruiting, text={"debrief": "It was *colour*."})
    person = server.person(id="7 &x=1", wave=2)
    *questions, last = person.questions(50)
    seen = [server.client.get("/"), person.get("session"), *map(person.answer, questions)]
    seen.append(early := person.get("completion"))
    assert early.status_code == 409
    assert not any("C0DE42" in own.text for own in seen)
    person.answer(last)
    assert person.questions() == []
    assert person.get("completion").json() == {
        "debrief": "<p>It was <em>colour</em>.</p>\n",
        "code": "C0DE42",
        "redirect": "https://sona.invalid/credit?who=7%20%26x%3D1&cc=C0DE42&w=2",
    }


def test_mechanical_turk_previews_store_nothing_and_workers_get_their_own_codes(serve):
    server = serve(recruiting={"id_parameter": "workerId", "require_id": True})
    preview = server.arrive(assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE", workerId="A0")
    refused = preview, server.arrive(), server.arrive(workerId="{{%PROLIFIC_PID%}}")
    assert [own.status_code for own in refused] == [403, 403, 400]
    codes = {}
    for worker in ("A1", "A2"):
        (person := server.person(workerId=worker, assignmentId="3X")).finish()
        codes[worker] = person.get("completion").json()["code"]
    assert len(set(codes.values())) == 2
    assert {own["participant"]: own["code"] for own in server.status()["people"]} == codes


def test_conditions_are_balanced_up_to_the_target(serve, database):
    conditions = {name: {"instructions": f"Judge by {name}."} for name in ("hue", "form", "size")}
    server = serve(database=database, conditions=conditions, design={"people": 6})
    people = [server.person(f"P{number}") for number in range(6)]
    told = {f"P{at}": own.session["instructions"][12:-6] for at, own in enumerate(people)}
    assert Counter(told.values()) == dict.fromkeys(conditions, 2)
    assert server.arrive(PROLIFIC_PID="late").status_code == 403
    for label in told:
        server.person(label).finish()
    table = answers_table(nearer.read(server.folder, keep=["condition"]))
    assert dict(table["participant", "condition"].unique().rows()) == told


def test_someone_who_stopped_gives_up_their_place(serve, monkeypatch):
    server = serve(design={"people": 2})
    server.person("finished").finish()
    server.person("stopped")
    assert server.arrive().status_code == 403
    monkeypatch.setattr("nearer.server.participants.PATIENCE", -1)
    assert server.arrive().status_code == 200


def test_pausing_and_closing_lose_no_answer(serve, database):
    person = (server := serve(database=database)).person("P1")
    (question,) = person.questions(1)
    server.order("state", state="paused")
    assert (server.arrive().status_code, person.get("questions").status_code) == (503, 503)
    assert person.answer(question).status_code == 200
    server.order("state", state="closed")
    server = serve(database=database)
    assert server.arrive().status_code == 403
    assert len(server.person("P1").finish()) == 5


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_requests_stores_each_first_answer(serve, database, seed):
    server, random = serve(database=database, design={"questions_per_person": 10}), Random(seed)
    people = [server.person(f"P{number}") for number in range(4)]
    sent = [
        (person, question, random.randrange(2))
        for person in people
        for question in person.questions(10)
        for _ in range(3)
    ]
    random.shuffle(sent)
    with ThreadPoolExecutor(12) as pool:
        codes = list(pool.map(lambda own: own[0].answer(own[1], own[2:]).status_code, sent))
    accepted = {
        (question["id"], *(texts(question)[at] for at in (0, 1 + pick, 2 - pick)))
        for (_, question, pick), code in zip(sent, codes, strict=True)
        if code == 200
    }
    answers = nearer.read(server.folder)
    assert set(codes) == {200, 409}
    assert server.status()["statuses"] == {"finished": 4}
    assert answers.items[answers.rows].tolist() == [list(own[1:]) for own in sorted(accepted)]


def test_an_arrival_that_is_sent_twice_is_one_person(serve):
    server = serve(design={"people": 2})
    for body in ({"key": "k"}, {"parameters": {"prolific_pid": "P1"}}):
        first, second = (server.client.post("/api/participants", json=body) for _ in range(2))
        assert first.json()["token"] == second.json()["token"]
    assert server.status()["people"][0]["participant"] == "P1"


def test_slow_answers_and_odd_words_are_read_as_they_are(serve, database):
    words = ["none", "NA", "007", "".join(Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=5000))]
    person = (server := serve(words, database=database)).person()
    for question in (questions := person.questions(6)):
        person.answer(question, seconds=150.25)
    answers = nearer.read(server.folder)
    assert answers.items[answers.rows].tolist() == list(map(texts, questions))
    assert set(answers.response_time) == {150.25}
