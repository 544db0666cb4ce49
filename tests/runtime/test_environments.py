"""Where fits really run: in parallel jobs, without a writable home, interrupted, short of room."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from joblib import Parallel, delayed
from reference import ROOT, study
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import nearer
from nearer.engine.numba import engine
from nearer.io.formats import parquet
from nearer.runtime import control_groups, memory
from nearer.runtime.threads import thread_count

COLOURS = ROOT / "examples" / "colours.csv"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's process controls")


@pytest.fixture(scope="module")
def rows():
    """Enough for a fit to use threads."""
    return study(200, 3, 100_000)[1]


def fitted(rows):
    return nearer.OrdinalEmbedding().fit(rows).embedding_


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def nearer_after(code, *arguments, **options):
    return python(f"{code}\nfrom nearer.cli.app import main; main()", *arguments, **options)


@on_linux
@pytest.mark.slow
def test_threads_joblib_and_fork_give_the_same_map(rows):
    expected = fitted(rows)
    with ThreadPoolExecutor(3) as threads, multiprocessing.get_context("fork").Pool(2) as forks:
        maps = [*threads.map(fitted, [rows] * 3), *forks.map_async(fitted, [rows] * 2).get(60)]
    for found in (*maps, *Parallel(2)(delayed(fitted)(rows) for _ in range(2))):
        np.testing.assert_array_equal(found, expected)


def test_grid_search_in_two_jobs(rows):
    search = GridSearchCV(nearer.OrdinalEmbedding(), {"n_components": [1, 3]}, cv=2, n_jobs=2)
    assert search.fit(rows).best_params_ == {"n_components": 3}


@on_linux
@pytest.mark.parametrize(
    ("setup", "n_jobs"),
    [("", 1), ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", None)],
)
@pytest.mark.slow
def test_no_more_threads_than_allowed(rows, tmp_path, setup, n_jobs):
    np.save(tmp_path / "rows.npy", rows)
    code = f"""import os, sys, threading
{setup}
import numpy, nearer
nearer.analyse(numpy.load(sys.argv[1]), nearer.OrdinalEmbedding(n_jobs={n_jobs})).distances()
print([thread.name for thread in threading.enumerate()])"""
    assert python(code, tmp_path / "rows.npy").communicate()[0] == "['MainThread']\n"


@on_linux
@pytest.mark.slow
def test_first_runs_at_once_and_with_nowhere_to_cache(tmp_path):
    # A file where each cache folder should be is unwritable even for root.
    install = shutil.copytree(
        Path(nearer.__file__).parent,
        tmp_path / "site" / "nearer",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    caches = [path.with_name("__pycache__") for path in install.rglob("__init__.py")]
    for path in (*caches, tmp_path / "home"):
        path.touch()
    plain = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("NUMBA", "XDG", "MPL"))
    }
    locked = plain | {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(install.parent)}
    shared = plain | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [
        nearer_after("", "fit", COLOURS, "-o", tmp_path / f"map{at}", env=env)
        for at, env in enumerate([locked, shared, shared])
    ]
    for process in runs:
        assert "Compiling" in process.communicate()[1]
        assert process.returncode == 0
    for method in ("nuclear-debiased", "auto"):
        later = nearer_after(
            "", "fit", COLOURS, "--method", method, "-o", tmp_path / "map3", env=shared
        )
        assert "Compiling" not in later.communicate()[1]
        assert later.returncode == 0
    assert len({(tmp_path / f"map{at}" / "embedding.csv").read_text() for at in range(4)}) == 1


@on_linux
@pytest.mark.slow
def test_ctrl_c_and_a_full_disk_leave_earlier_results_whole(run, tmp_path):
    run("fit", COLOURS, "-o", "map")
    run("simulate", "--items", 2000, "--answers", 100_000, "-o", "a.csv")
    earlier = {path: path.read_bytes() for path in (tmp_path / "map").iterdir()}

    interrupted = nearer_after("", "fit", "a.csv", "-o", "map")
    interrupted.stderr.readline()
    interrupted.send_signal(signal.SIGINT)
    assert "Traceback" not in interrupted.communicate()[1]
    assert interrupted.returncode == 130

    for n_bytes in (100, 20_000):
        limit = (
            f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({n_bytes}, {n_bytes}))"
        )
        errors = nearer_after(limit, "fit", COLOURS, "--dim", 1, "-o", "map").communicate()[1]
        assert errors.splitlines()[-1].startswith("Error: Cannot write")
        assert "Traceback" not in errors
    assert {path: path.read_bytes() for path in (tmp_path / "map").iterdir()} == earlier


def test_work_beyond_memory_is_refused_with_the_estimate(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 1e8)
    chain = np.arange(30_000)[:, None] + np.arange(3)
    with pytest.raises(nearer.InputError, match=r"about 6\.0 GB of memory, and 0\.1 GB is free"):
        nearer.STE(1000).fit(chain)
    pl.select(anchor=pl.repeat(1, 8_000_000), near=2, far=3).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(nearer.InputError, match="Reading 8,000,000 rows would need"):
        nearer.read(tmp_path / "a.parquet")


@on_linux
def test_a_limit_on_the_process_counts():
    code = "import resource; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))\n"
    code += "from nearer.runtime.memory import free_bytes; print(free_bytes())"
    assert 0 < float(python(code).communicate()[0]) < 1e9


CONTAINERS = {
    "0::/job/step": {
        "job/cpu.max": "50000 100000",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": "9000",
        "job/memory.current": "8000",
        "job/memory.stat": "anon 7500\ninactive_file 500\n",
    },
    "4:cpu,cpuacct:/job\n5:memory:/job": {
        "cpu/job/cpu.cfs_quota_us": "50000",
        "cpu/job/cpu.cfs_period_us": "100000",
        "memory/job/memory.limit_in_bytes": "9000",
        "memory/job/memory.usage_in_bytes": "8000",
        "memory/job/memory.stat": "total_inactive_file 500\n",
    },
}


@pytest.mark.parametrize("membership", CONTAINERS)
def test_a_containers_quota_and_other_processes_count(tmp_path, monkeypatch, membership):
    for name, text in (CONTAINERS[membership] | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(control_groups, "_GROUPS", tmp_path)
    monkeypatch.setattr(control_groups, "_MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(control_groups, "cpu_quota", control_groups.cpu_quota.__wrapped__)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    assert memory.free_bytes() == 1500
    assert (thread_count(None), thread_count(3)) == (1, 3)


KERNEL = """
from nearer.runtime.jit import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), sum(twice.stats.cache_hits.values()))
"""


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.slow
def test_a_damaged_or_unwritable_cache_only_costs_a_compilation(tmp_path, ending):
    (script := tmp_path / "script.py").write_text(KERNEL)

    def printed():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, script], env=settings, text=True).split()

    printed()
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(path.read_bytes()[:40])
    assert [printed(), printed()] == [["42", "0"], ["42", "1"]]  # it is mended
    path.unlink()
    path.mkdir()  # which even an administrator cannot write
    assert printed() == ["42", "0"]


def test_a_cached_kernel_for_other_types_is_not_taken(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL + "print(twice(0.25))")
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.check_output([sys.executable, script], env=settings)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())  # as two processes that save at once may
    printed = subprocess.check_output([sys.executable, script], env=settings, text=True)
    assert printed.split() == ["42", "1", "0.5"]


def test_labels_print_to_a_stream_that_lacks_their_characters(tmp_path):
    command = [sys.executable, "-m", "nearer", "fit", ROOT / "examples" / "colours.csv"]
    command += ["--method", "ste", "--no-report", "-o", tmp_path / "\u5730\u56fe"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u5730\u56fe" in output


@on_linux
@pytest.mark.parametrize("module", ["typer", "polars", "numba"])
def test_ctrl_c_during_start_up_is_quiet(tmp_path, module):
    code = f"""
import signal, sys
from nearer.__main__ import main

class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:
                raise ImportError from error  # as compiled modules do

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
main()
"""
    command = [sys.executable, "-c", code, "fit", ROOT / "examples" / "colours.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert done.stderr.endswith("Stopped.\n")


@pytest.mark.parametrize("estimator", [nearer.RankPGD(3), nearer.OrdinalEmbedding(3)])
def test_the_blocks_of_a_large_study_change_nothing(rows, estimator, monkeypatch):
    whole = estimator.fit(rows).embedding_
    monkeypatch.setattr(engine, "_MOST_ANSWERS_PER_BLOCK", 30_000)
    one, many = (clone(estimator).set_params(n_jobs=n).fit_transform(rows) for n in (1, 6))
    np.testing.assert_allclose(one, whole, atol=2e-3 * whole.std())
    np.testing.assert_array_equal(many, one)


def test_many_parquet_files_read_as_one_table(rows, tmp_path, monkeypatch):
    for number, part in enumerate(np.array_split(rows, 4)):
        part = np.where((number == 2) & (np.arange(len(part)) == 9)[:, None], 5, part)
        pl.DataFrame(part, ["anchor", "near", "far"], orient="row").write_parquet(
            tmp_path / f"{number}.parquet"
        )
    readings = []
    for many in (10**9, 0):
        monkeypatch.setattr(parquet, "_MANY_ROWS", many)
        with pytest.warns(nearer.FitWarning, match="1 where an item is repeated"):
            readings.append(nearer.read(tmp_path))
        assert f"row 10 of {tmp_path / '2.parquet'}" in str(readings[-1].account)
    assert [len(each.account.parts) for each in readings] == [4, 1]
    np.testing.assert_array_equal(*map(np.asarray, readings))

    for number in (4, 5):
        pl.read_parquet(tmp_path / "0.parquet")[:0].write_parquet(tmp_path / f"{number}.parquet")
    with pytest.warns(nearer.FitWarning):
        assert len(nearer.read(tmp_path)) == len(readings[0])
    pl.read_parquet(tmp_path).write_parquet(tmp_path / "all.parquet")
    with pytest.raises(nearer.InputError, match=r"all\.parquet opens with the same rows as"):
        nearer.read(tmp_path)


def test_the_spare_core_compiles_just_what_a_fit_goes_on_to_use():
    code = """
import sys, nearer
from nearer.engine.numba.sweep import sweep
from nearer.methods.bayesian.precompiling import compile_later_kernels
from nearer.model.priors import shrink_axes
from nearer.solvers import langevin, quasi_newton

kernels = shrink_axes, langevin.advance_points, langevin.advance_scalars
kernels += quasi_newton.next_direction, sweep
compile_later_kernels()
print(*(len(own.signatures) for own in kernels))
nearer.IndividualEmbedding().fit(nearer.read(sys.argv[1]))
print(*(len(own.signatures) for own in kernels))"""
    before, after = python(code, ROOT / "examples" / "squares.csv").communicate()[0].splitlines()
    assert (before, after) == ("1 1 1 1 1", "1 1 1 1 2")  # the fit adds its pooled pass
