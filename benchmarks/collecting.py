"""`nearer serve` with simulated participants, through its API. Prints Markdown tables.

python benchmarks/collecting.py [load] [peak] [memory] [saving] [features] [--trials N]
"""

import asyncio
import itertools
import json
import random as dice
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import _tests_path  # noqa: F401
import numpy as np
import polars as pl
import psutil
import uvloop
from against_cblearn import table_head, table_row
from every_design import run, run_sections, seeds
from known_truth import described_study, observer
from scipy.spatial.distance import cdist
from scipy.special import expit
from serving import Postgres, Process, free_port, postgres_server, until, write_study

import nearer
from nearer.design.simulation import simulate
from nearer.io.store.location import open_database
from nearer.server.results import CHOOSING, result_named

USUAL = {"questions_per_person": 100, "practice": 3, "attention_checks": 4, "validation": 4}
AHEAD, REFILL_AT = 8, 4  # as on the participant's page
EMPTY_SERVER = """
import sys
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from nearer.server.running import listening, serve
async def nothing(request): return JSONResponse({})
listener = listening("127.0.0.1", int(sys.argv[1]))
print(flush=True)
serve(Starlette(routes=[Route("/", nothing, methods=["POST"])]), listener)
"""
_numbers = itertools.count()


class Browser:
    """One connection. It is a bare client, so that it leaves the two cores to the server."""

    def __init__(self, link):
        self.port, self.streams, self.token = urlsplit(link).port, None, ""
        self.address = "10.{}.{}.{}".format(*next(_numbers).to_bytes(3))  # as a proxy would say

    async def call(self, path, body=None):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        (reader, writer), text = self.streams, "" if body is None else json.dumps(body)
        writer.write(
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n"
            f"X-Forwarded-For: {self.address}\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        assert head[9:12] == b"200", (head, content)
        return json.loads(content)

    def close(self):
        self.streams[1].close()


class Crowd:
    """Simulated people who share an observer, and answer until the study has `total` answers."""

    def __init__(self, truth, links, pause, total=np.inf, seconds=np.inf):
        self.costs = truth.transform(cdist(truth.points, truth.points, "sqeuclidean"))
        self.links, self.pause, self.total = links, pause, total
        self.n_sent, self.waits, self.end = 0, [], time.monotonic() + seconds

    @property
    def goes_on(self):
        return self.n_sent < self.total and time.monotonic() < self.end

    async def take_turns(self):
        """One person after another."""
        await asyncio.sleep(self.pause * dice.random())
        while self.goes_on:
            browser = Browser(dice.choice(self.links))
            given = {"parameters": {"PROLIFIC_PID": f"person {next(_numbers)}"}}
            browser.token = (await browser.call("/api/participants", given))["token"]
            await self._session(browser)
            browser.close()

    async def _session(self, browser):
        waiting, due = [], time.monotonic()
        while True:
            if len(waiting) <= REFILL_AT:
                waiting = await browser.call(f"/api/questions?count={AHEAD}")
            if self.pause:  # the wait counts from when the answer was due
                await asyncio.sleep((due := due + self.pause) - time.monotonic())
            if not (waiting and self.goes_on):
                return
            question = waiting.pop(0)
            anchor, left, right = items = [int(own["text"]) for own in question["items"]]
            is_right = dice.random() < expit(self.costs[anchor, left] - self.costs[anchor, right])
            if anchor in (left, right):  # an attentive person sees that two items are the same
                is_right = anchor == right
            self.n_sent += len(set(items)) == 3 and "practice" not in question
            body = {"id": question["id"], "choice": [int(is_right)], "seconds": 2.0}
            await browser.call("/api/answers", body)
            if self.pause:
                self.waits.append(time.monotonic() - due)

    def run(self, n_people, *others):
        async def everyone():
            await asyncio.gather(*(self.take_turns() for _ in range(n_people)), *others)

        uvloop.run(everyone())


@contextmanager
def served(n_items, database=None, n_servers=1, features=None, **design):
    """Yield the servers of a new study, once it is ready to fit."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, options = Path(scratch), ["--database", database] if database else []
        top = {"features": ["features.csv"]} if features is not None else None
        write_study(folder, list(map(str, range(n_items))), top, design=USUAL | design)
        if top:
            table = pl.DataFrame(features).with_row_index("item")
            table.write_csv(folder / "features.csv")
        servers = [Process(folder, *options) for _ in range(n_servers)]
        for server in servers:
            stack.callback(server.stop)
        with open_database(folder) as connection:  # the dashboard's status would start an analysis
            until(lambda: result_named(CHOOSING, connection))
        time.sleep(1)
        yield servers


def load(options):
    """1,000 people, each answering every two seconds for two minutes. The dashboard is open."""
    table_head(
        "Storage, items", "Answers", "Lost", "Median", "99%", "Longest", "Chosen", "Maps fitted"
    )
    with ExitStack() as stack:
        cases = [("SQLite", None, 1, 200), ("SQLite", None, 1, 2000)]
        if Postgres.initdb:
            cases += [("PostgreSQL, 2 servers", stack.enter_context(postgres_server()).url, 2, 200)]
        for name, database, n_servers, n_items in cases:
            truth = observer("ratio", n_items, 3, np.random.default_rng(options.seed))
            with served(n_items, database, n_servers) as servers:
                crowd, maps = Crowd(truth, [own.link for own in servers], 2, seconds=120), set()

                async def watch(crowd=crowd, maps=maps, server=servers[0]):
                    browser = Browser(server.link)
                    while crowd.goes_on:
                        status = await browser.call(urlsplit(server.dashboard).path + "status")
                        maps.add(status["choosing"])
                        await asyncio.sleep(2)
                    browser.close()

                crowd.run(1000, watch())
                stored = nearer.read(servers[0].folder)
            table_row(
                f"{name}, {n_items:,}",
                f"{crowd.n_sent:,}",
                str(crowd.n_sent - len(stored)),
                *(f"{1000 * own:.0f} ms" for own in np.percentile(crowd.waits, [50, 99, 100])),
                f"{np.mean(stored.sampler == 'adaptive'):.0%}",
                str(len(maps) - 1),
            )


def peak(options):
    """200 connections that never pause, for 15 s. The answers also need their questions fetched."""
    port, seconds = free_port(), 15

    async def hammer(end):
        browser, count = Browser(f"http://127.0.0.1:{port}"), 0
        while time.monotonic() < end:
            await browser.call("/", {"id": 1, "choice": [0], "seconds": 2.0})
            count += 1
        browser.close()
        return count

    async def everyone():
        return sum(await asyncio.gather(*(hammer(time.monotonic() + seconds) for _ in range(200))))

    command = [sys.executable, "-c", EMPTY_SERVER, str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        empty = uvloop.run(everyone()) / seconds
        server.kill()
    with served(200, attention_checks=0, practice=0) as (server,):
        truth = observer("ratio", 200, 3, np.random.default_rng(options.seed))
        (crowd := Crowd(truth, [server.link], 0, seconds=seconds)).run(200)
    table_head("Empty requests a second", "Stored answers a second", "Ratio")
    rate = crowd.n_sent / seconds
    table_row(f"{empty:,.0f}", f"{rate:,.0f}", f"{rate / empty:.2f}")


def memory(options):
    """The largest resident size in each fifth of a million answers about 200 items."""
    table_head("Answers", "Server", "Choosing", "Assessing", "Database file")
    truth = observer("ratio", 200, 3, np.random.default_rng(options.seed))
    with served(200) as (server,):
        processes = [
            own := psutil.Process(server.process.pid),
            *sorted(own.children(), key=psutil.Process.cmdline, reverse=True),
        ]
        for total in range(200_000, 1_000_001, 200_000):
            crowd, sizes = Crowd(truth, [server.link], 0, 200_000), []

            async def watch(crowd=crowd, sizes=sizes):
                while crowd.goes_on:
                    sizes.append([own.memory_info().rss for own in processes])
                    await asyncio.sleep(0.2)

            crowd.run(100, watch())
            on_disk = sum(own.stat().st_size for own in server.folder.glob("study.db*"))
            sizes = [*np.max(sizes, axis=0), on_disk]
            table_row(f"{total:,}", *(f"{own / 1e6:.0f} MB" for own in sizes))
        assert server.status()["n_answers"] == 1_000_000


def collected(truth, per_item, features=None, pace=4):
    """The answers of ten people at a time, who together give `pace` for each item in a second."""
    n_items = len(truth.items)
    with served(n_items, features=features) as (server,):
        Crowd(truth, [server.link], 10 / (pace * n_items), per_item * n_items).run(10)
        return nearer.read(server.folder)


def error_of(answers, test, features=None):
    return 1 - nearer.OrdinalEmbedding().fit(answers, features=features).score(test)


def errors_by_design(name, n_items, dimension, seed):
    random = np.random.default_rng([n_items, seed])
    truth = observer(name, n_items, dimension, random)
    test = simulate(truth, 30_000, random, noise_free=True)
    drawn = (simulate(truth, each * n_items, random) for each in (80, 160))
    chosen = collected(truth, 80)
    flagged = nearer.analyse(chosen).participants["flagged"].mean()
    return [*(error_of(answers, test) for answers in (chosen, *drawn)), flagged]


def saving(options):
    """The share of random triplets that the map orders unlike the truth."""
    table_head(
        "Observer, items, d", "80 chosen", "80 random", "160 random", "Flagged", "Beats 80 random"
    )
    for case in itertools.product(("ratio", "sharp"), [(40, 1), (40, 2), (40, 3), (100, 3)]):
        errors = run(errors_by_design, [(case[0], *case[1], seed) for seed in seeds(options)])
        table_row(
            "{}, {}, {}".format(case[0], *case[1]),
            *(f"{own:.2%}" for own in errors.mean(axis=0)),
            f"{np.sum(errors[:, 0] < errors[:, 1])} of {len(errors)}",
        )


BUDGETS = 10, 20, 40, 80, 160, 320


def errors_with_features(share, seed):
    random = np.random.default_rng(seed)
    _, truth, table = described_study(share, 100, 3, 1, random)
    test = simulate(truth, 30_000, random, noise_free=True)
    chosen = collected(truth, 40, table, pace=1)  # refits with features take longer
    drawn = [simulate(truth, 100 * each, random) for each in BUDGETS]
    return [
        *(error_of(own, test, table) for own in (chosen[:2000], chosen, *drawn[1:3])),
        *(error_of(own, test) for own in drawn),
    ]


def features(options):
    """100 items, ratio observer, d = 3. In brackets: the plain random answers that it equals."""
    table_head("Features explain", "20 chosen", "40 chosen", "20 random", "40 random")
    for share in (0.95, 0.8, 0.5):
        errors = run(errors_with_features, [(share, seed) for seed in seeds(options)]).mean(axis=0)
        worth = np.exp(np.interp(-np.log(errors[:4]), -np.log(errors[4:]), np.log(BUDGETS)))
        table_row(
            f"{share:.0%}", *(f"{a:.1%} ({b:.0f})" for a, b in zip(errors, worth, strict=False))
        )


if __name__ == "__main__":
    run_sections(__doc__, (load, peak, memory, saving, features), trials=8, seed=1000)
