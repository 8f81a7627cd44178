"""A real scheduler and two workers, on loopback."""

import json
import os
import subprocess

import psutil
import pytest

from classes import samples
from classes.forked import grader, run_report
from classes.samples import KEY, ONLY, SLOW, WITH_QUIZ, WRONG, descendants, have_ended, wait_for
from support import BIN, ENVIRONMENT, write_files

pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    home = tmp_path / "cluster"
    home.mkdir()
    started = []

    def start(*arguments):
        where = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = [BIN / "dask", *arguments, *where, "--scheduler-file", "scheduler.json"]
        env = ENVIRONMENT | {"DASK_TEMPORARY_DIRECTORY": str(home)}
        started.append(subprocess.Popen(command, cwd=home, env=env, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        found = home / "scheduler.json"
        wait_for(lambda: found.exists() and found.read_text().endswith("}"))
        wait_for(lambda: all(map(is_connected, workers)))
        yield json.loads(found.read_text())["address"], workers, home, scheduler
    finally:
        for process in started:
            process.kill()
            process.wait()


def is_connected(worker):
    return any(each.raddr for each in psutil.Process(worker.pid).net_connections())


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_and_then_its_scheduler(tmp_path, cluster):
    """One test, since a cluster takes long to start."""
    losing_a_worker_gives_the_report_of_a_local_run(tmp_path, cluster)
    losing_the_scheduler_gives_a_message_and_leaves_no_solutions(tmp_path / "next", cluster)


def losing_a_worker_gives_the_report_of_a_local_run(tmp_path, cluster):
    address, workers, home, _ = cluster
    samples.providing_course(tmp_path)
    _, provided = run_report(tmp_path, "ada", "--course", "course", "--cluster", address)
    assert samples.scores(provided) == {"ada": 10}

    files = {f"{n}/parameters.py": SLOW if n % 4 else WRONG for n in range(8)}
    files |= {"0/answers.toml": KEY, "dask.py": "open('imported', 'w')"}
    folder = write_files(tmp_path / "class", files)
    arguments = ["--class", ".", "--seed", "5", *WITH_QUIZ]
    command = [BIN / "grader", "run", *arguments, "--cluster", address, "--json", "../remote.json"]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT) as client:
        try:
            # A fork server and a learner's process: that worker is in the middle of a submission.
            victim = wait_for(lambda: next((w for w in workers if len(descendants(w)) > 1), None))
            orphans = descendants(victim)
            victim.kill()
            client.wait(120)
        finally:
            client.kill()
    remote = json.loads((tmp_path / "remote.json").read_text(encoding="utf-8"))
    assert remote == run_report(folder, *arguments)[1]
    assert remote["confined"]
    assert not (folder / "imported").exists()
    (survivor,) = (worker for worker in workers if worker is not victim)
    wait_for(lambda: have_ended(orphans) and not descendants(survivor))
    wait_for(lambda: not has_solutions(home))


def has_solutions(home):
    return any("solutions" in folders for _, folders, _ in os.walk(home))


def losing_the_scheduler_gives_a_message_and_leaves_no_solutions(tmp_path, cluster):
    address, _, home, scheduler = cluster
    write_files(tmp_path, {f"class/{n}.py": SLOW for n in range(40)})
    command = [BIN / "grader", "run", "--class", "class", *ONLY, "--cluster", address]
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as client:
        try:
            wait_for(lambda: has_solutions(home))
            scheduler.kill()
            said = client.communicate(timeout=120)[1]
        finally:
            client.kill()
    assert (client.returncode, "Traceback" in said) == (3, False), said
    assert f"the scheduler at {address} was lost" in said
    wait_for(lambda: not has_solutions(home))


def test_an_address_that_is_none_is_wrong_usage(tmp_path):
    done = grader("run", "--cluster", "nonsense://127.0.0.1:1", cwd=tmp_path)
    assert done.returncode == 2
    assert "No Dask scheduler answers" in done.stderr
