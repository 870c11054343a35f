import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import (
    ADMIN_TOKEN,
    eventually,
    fill,
    identify,
    is_running,
    leaf,
    status_on,
)

OVAL = "Drawn oval"
JOB_SECONDS = 4


@pytest.fixture(scope="module")
def server(module_store, tmp_path_factory):
    """The tests of this file share it, and the last one stops it."""
    with pytest.MonkeyPatch.context() as patch:
        scratch = tmp_path_factory.mktemp("scratch")
        patch.setenv("TMPDIR", str(scratch))
        server = module_store.serve(workers=2, job_timeout=JOB_SECONDS, upload_timeout=1)
        fill(server.client)
        yield server
        assert not list(scratch.iterdir())


def interrupt_a_job(server, number):
    """Send the signal to a worker until that hits a request. Returns every response meanwhile."""
    responses, failures = [], server.metric("leafid_worker_failures_total")

    def keep_asking():
        while server.metric("leafid_worker_failures_total") == failures:
            responses.append(identify(server.client, leaf(OVAL, 5)))

    victim = server.workers()[0]
    with ThreadPoolExecutor(4) as threads:
        askers = [threads.submit(keep_asking) for _ in range(4)]
        eventually(lambda: len(responses) > 2)
        os.kill(victim, number)
    assert [asker.exception() for asker in askers] == [None] * 4
    assert not is_running(victim)
    return responses


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_lost_worker_costs_at_most_its_own_request(server, number):
    failed = [response for response in interrupt_a_job(server, number) if response.status_code != 200]
    assert [(one.status_code, one.json()["code"]) for one in failed] in ([], [(503, "worker_failed")])
    eventually(lambda: server.metric("leafid_workers") == 2, seconds=120)
    assert len(server.workers()) == 2


def test_clients_that_leave_do_no_harm(server):
    photo, key = leaf(OVAL, 5), f"Authorization: Bearer {ADMIN_TOKEN}\r\n"
    for sent in (0, 100, len(photo)):
        server.start_upload("/identify", len(photo), photo[:sent]).close()
    server.start_upload("/admin/references?species=Half", len(photo) + 1, photo, key).close()
    eventually(lambda: "path=/admin/references status=499" in server.log())
    assert identify(server.client, photo).status_code == 200
    assert "Half" not in server.client.get("/species").text and "Traceback" not in server.log()


def test_trickled_uploads_hold_up_nobody_and_are_cut_off(server):
    slow = [server.start_upload("/identify", 10**8) for _ in range(50)]
    assert identify(server.client, leaf(OVAL, 5)).status_code == 200
    with server.start_upload("/identify", 10**7, bytes(10**6)) as trickle, pytest.raises(OSError):
        for _ in range(200):  # never a pause as long as the limit
            trickle.send(b"x")
            time.sleep(0.1)
    for connection in slow:
        with connection:
            assert status_on(connection) == 408


def test_sigterm_finishes_the_requests_in_flight(server):
    photo, workers = leaf(OVAL, 5), server.workers()
    uploads = [server.start_upload("/identify", len(photo), photo[:-1]) for _ in range(6)]
    server.client.get("/healthz")
    os.killpg(server.process.pid, signal.SIGTERM)  # as systemd does: to the workers too
    time.sleep(0.3)
    for connection in uploads:
        connection.send(photo[-1:])
    for connection in uploads:
        with connection:
            assert status_on(connection) == 200
    assert server.process.wait(30) == 0
    assert not any(map(is_running, workers))
