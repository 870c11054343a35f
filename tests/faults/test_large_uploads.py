"""No upload takes a process above 1 GB. `python -m benchmarks.speed.memory` tries every format."""

import resource
from pathlib import Path

import pytest
import pyvips

from leafid.demo.drawings import SPECIES, draw
from tests.harness import fill, identify, leaf, status_on

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the memory cap needs Linux")
GROWTH_BYTES = 500_000_000
"""A worker with both models holds less than the rest of 1 GB."""
DRAWN = draw(SPECIES[1], 5).rgb


@pytest.fixture(scope="module")
def server(module_store):
    server = module_store.serve()
    fill(server.client)
    server.client.post("/measure", content=leaf(SPECIES[0], 0)).raise_for_status()
    (worker,) = server.workers()
    limit = int(Path(f"/proc/{worker}/statm").read_text().split()[5]) * resource.getpagesize() + GROWTH_BYTES
    resource.prlimit(worker, resource.RLIMIT_DATA, (limit, limit))
    return server


def enlarged(factor):
    return pyvips.Image.new_from_array(DRAWN, interpretation="srgb").zoom(factor, factor)


def test_a_png_of_200_megapixels_is_identified_and_measured_under_a_cap(server):
    picture = enlarged(26).pngsave_buffer(compression=1)
    assert identify(server.client, picture).json()["results"][0]["species"] == SPECIES[1]
    small, large = (
        server.client.post("/measure", content=data).raise_for_status().json()["leaves"][0]["traits"]["area"]
        for data in (enlarged(1).pngsave_buffer(), picture)
    )
    assert large == pytest.approx(26**2 * small, rel=0.02)


def test_a_large_file_takes_none_of_the_workers_memory(server):
    scan = enlarged(4).tiffsave_buffer().ljust(300_000_000, b"\0")
    status = Path(f"/proc/{server.workers()[0]}/status")

    def kilobytes(field):
        return int(status.read_text().partition(f"{field}:")[2].split()[0])

    status.with_name("clear_refs").write_text("5")  # starts the peak anew
    before = kilobytes("VmRSS")
    with server.start_upload("/identify", len(scan), scan) as connection:
        assert status_on(connection) == 200
    assert kilobytes("VmHWM") - before < 150_000
