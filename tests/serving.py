"""Served studies for tests and benchmarks: their folders, servers and simulated participants."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import uvicorn

from nearer.server.app import application
from nearer.server.study import open_study

SHAPES = Path(__file__).parents[1] / "examples" / "shapes"
WORDS = [f"word {number}" for number in range(12)]
PLAIN = {"questions_per_person": 6, "practice": 0, "attention_checks": 0, "validation": 0}


def write_study(folder, items=WORDS, top=None, **sections):
    """Write a study.toml. `items` is a folder or a list of texts. A section is a dict."""
    folder.mkdir(exist_ok=True)
    if not isinstance(items, Path):
        (folder / "items.txt").write_text("\n".join(items), "utf-8")
        items = "items.txt"
    sections["design"] = PLAIN | sections.get("design", {})
    sections["text"] = {"consent": "Do you **agree**?"} | sections.get("text", {})
    for name, own in sections.pop("conditions", {}).items():
        sections[f"conditions.{json.dumps(name)}"] = own

    def lines(values):
        return "".join(f"{name} = {json.dumps(own)}\n" for name, own in values.items())

    text = lines({"title": "A study", "items": str(items)} | (top or {}))
    text += "".join(f"[{name}]\n{lines(own)}" for name, own in sections.items())
    (folder / "study.toml").write_text(text, "utf-8")
    return folder


def until(condition, seconds=120):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Served:
    """A running study, with a client for its links."""

    def __init__(self, folder, link, dashboard):
        self.folder, self.link, self.dashboard = folder, link, dashboard
        self.client = httpx2.Client(base_url=link, trust_env=False, timeout=60, verify=False)

    def arrive(self, **parameters):
        return self.client.post("/api/participants", json={"parameters": parameters})

    def person(self, label=None, **parameters):
        arrival = self.arrive(**({"PROLIFIC_PID": label} if label else {}), **parameters)
        return Person(self.client, arrival.raise_for_status().json())

    def status(self, **query):
        return self.client.get(self.dashboard + "status", params=query).raise_for_status().json()

    def order(self, action, **body):
        return self.client.post(self.dashboard + action, json=body)


class Threaded(Served):
    """The application alone, in this process. It starts at once, and asks random questions."""

    def __init__(self, folder, database=None, port=0):
        study, self.notes = open_study(folder, None, [], database)
        listener = socket.create_server(("127.0.0.1", port))
        self.port = listener.getsockname()[1]
        config = uvicorn.Config(application(study), log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        link = f"http://127.0.0.1:{self.port}/"
        super().__init__(folder, link, f"{link}dashboard/{study.secret}/")

    def stop(self):
        self.client.close()
        self._server.should_exit = True
        self._thread.join()


class Process(Served):
    """`nearer serve`, as a user starts it."""

    def __init__(self, folder, *options, port=0, **popen):
        command = [sys.executable, "-m", "nearer", "serve", folder, "--port", port, *options]
        self.process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, text=True, **popen
        )
        self.output = "".join(self.process.stdout.readline() for _ in range(3))
        super().__init__(folder, *re.findall(r"http://\S+", self.output))

    def stop(self):
        self.process.kill()
        self.process.communicate()


class Person:
    """A participant who uses the API."""

    def __init__(self, client, session):
        self.client, self.session = client, session
        self.headers = {"Authorization": f"Bearer {session['token']}"}

    def get(self, path):
        return self.client.get(f"/api/{path}", headers=self.headers)

    def questions(self, count=5):
        return self.get(f"questions?count={count}").raise_for_status().json()

    def answer(self, question, choice=(0,), seconds=1.5):
        body = {"id": question["id"], "choice": list(choice), "seconds": seconds}
        return self.client.post("/api/answers", json=body, headers=self.headers)

    def finish(self, choose=lambda question: range(question["picks"])):
        """Answer all that is left, and return those questions."""
        met = []
        while questions := self.questions():
            for question in questions:
                self.answer(question, choose(question)).raise_for_status()
            met += questions
        return met


def texts(question):
    return [item["text"] for item in question["items"]]


class Postgres:
    """A PostgreSQL server of its own, on a free port."""

    initdb = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://nearer@127.0.0.1:{self.port}/postgres"
        self._user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=nearer", "--auth=trust", "--no-sync", "--encoding=UTF8")

    def _run(self, program, *options):
        command = [
            Path(self.initdb).resolve().with_name(program),
            "-D",
            self.folder / "data",
            *options,
        ]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "-o", options, "-l", self.folder / "log", "start")

    def crash(self):
        self._run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:
        (server := Postgres(Path(folder))).start()
        try:
            yield server
        finally:
            server.crash()
