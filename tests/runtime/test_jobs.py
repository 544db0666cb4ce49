"""Jobs side by side behave as if they ran in turn."""

import signal
import threading
import time

import numpy as np
import pytest
from differing_people import answers_of, population
from reference import ROOT, slow_but_first

import nearer
from nearer.runtime import progress
from nearer.runtime.jobs import side_by_side
from nearer.runtime.threads import own_share

MANY = 100_000, 100  # answers and items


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

    assert side_by_side([lambda: job(0), lambda: job(1)], 2, *MANY) == [(0, 4), (1, 4)]
    assert own_share(8) == 8


@pytest.mark.parametrize(
    ("n_jobs", "size"),
    [(1, MANY), (4, (100, 9)), (4, (20_000, 9)), (4, (50_000_000, 9)), (4, (10**6, 10**6))],
)
def test_one_thread_serves_if_asked_for_and_for_tiny_or_huge_studies(n_jobs, size):
    assert set(side_by_side([threading.get_ident] * 3, n_jobs, *size)) == {threading.get_ident()}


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
            side_by_side([endless, endless], 8, *MANY)
        except BaseException as ending:
            endings.append(type(ending).__name__)

    with pytest.raises(KeyError):
        side_by_side([first, second, third], 3, *MANY)
    assert endings in ([], ["CancelledError"])  # it may not have started


def test_ctrl_c_stops_every_job(request):
    # A run in the background starts with Ctrl-C ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))

    def interrupting():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        endless()
        finished.append(True)

    finished = []
    with pytest.raises(KeyboardInterrupt):
        side_by_side([endless, interrupting], 2, *MANY)
    assert not finished
    assert own_share(8) == 8


@pytest.mark.parametrize("seed", slow_but_first(lambda: 3, lambda: np.random.default_rng(3)))
def test_an_analysis_does_not_depend_on_the_threads(seed):
    random = np.random.default_rng(0)
    answers = answers_of(population(random.standard_normal((25, 2)), 12, 0.5, random), 1000, random)
    one, other = (
        nearer.analyse(answers, nearer.OrdinalEmbedding(random_state=seed(), n_jobs=n_jobs))
        for n_jobs in (1, 4)
    )
    assert one.summary == other.summary
    assert one.html() == other.html()


def test_a_job_that_waits_for_its_own_leaves_them_its_cores():
    is_over = threading.Event()

    def inner():
        is_over.wait(30)
        deadline = time.monotonic() + 10
        while own_share(16) < 16 and time.monotonic() < deadline:
            time.sleep(0.001)
        return own_share(16)

    def outer():
        return side_by_side([inner, int], 16, *MANY)[0]

    assert side_by_side([outer, is_over.set], 16, *MANY)[0] == 16


def test_a_stated_seed_is_one_that_makes_the_map():
    answers = nearer.read(ROOT / "examples" / "colours.csv")
    model = nearer.OrdinalEmbedding(random_state=np.random.default_rng(3))
    analysis = nearer.analyse(answers, model)
    again = nearer.OrdinalEmbedding(random_state=analysis.summary["seed"]).fit(answers)
    np.testing.assert_array_equal(again.embedding_, analysis.model.embedding_)
    assert nearer.analyse(answers, model.fit(answers)).summary["seed"] is None
    with pytest.raises(nearer.InputError, match="random_state"):
        nearer.analyse(answers, nearer.OrdinalEmbedding(random_state=-1))
