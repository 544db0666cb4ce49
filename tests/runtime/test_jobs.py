"""Jobs side by side behave as if they ran in turn."""

import signal
import threading
import time

import numpy as np
import pytest
from differing_people import answers_of, population

import nearer
from nearer.runtime import progress
from nearer.runtime.jobs import side_by_side
from nearer.runtime.threads import own_share

MANY = 100_000


def endless():
    for _ in range(60_000):
        progress.report(0.0)
        time.sleep(0.001)
    pytest.fail("the job was never stopped")


def test_jobs_overlap_share_the_cores_and_keep_their_order():
    both = threading.Barrier(2, timeout=30)

    def job(number):
        both.wait()
        share = own_share(8)
        both.wait()
        return number, share

    assert side_by_side([lambda: job(0), lambda: job(1)], 2, MANY) == [(0, 4), (1, 4)]
    assert own_share(8) == 8


@pytest.mark.parametrize(("n_jobs", "n_answers"), [(1, MANY), (4, 100), (4, 50_000_000)])
def test_one_thread_serves_if_asked_for_and_for_tiny_or_huge_studies(n_jobs, n_answers):
    assert set(side_by_side([threading.get_ident] * 3, n_jobs, n_answers)) == {
        threading.get_ident()
    }


def test_the_first_jobs_error_wins_and_stops_the_others():
    has_failed, endings = threading.Event(), []

    def first():
        has_failed.wait(30)
        raise KeyError

    def second():
        has_failed.set()
        raise ValueError

    def third():
        try:
            side_by_side([endless, endless], 8, MANY)
        except BaseException as ending:
            endings.append(type(ending).__name__)

    with pytest.raises(KeyError):
        side_by_side([first, second, third], 3, MANY)
    assert endings in ([], ["CancelledError"])  # it may not have started


def test_ctrl_c_stops_every_job():
    def interrupting():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        endless()

    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        side_by_side([endless, interrupting], 2, MANY)
    assert time.monotonic() - began < 50  # or they ran to their end
    assert own_share(8) == 8


@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.default_rng(3)])
def test_an_analysis_does_not_depend_on_the_threads(seed):
    random = np.random.default_rng(0)
    answers = answers_of(population(random.standard_normal((25, 2)), 12, 0.5, random), 1000, random)
    one, other = (
        nearer.analyse(answers, nearer.OrdinalEmbedding(random_state=seed(), n_jobs=n_jobs))
        for n_jobs in (1, 4)
    )
    assert one.summary == other.summary
    assert one.html() == other.html()
