import re
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leafid.demo.drawings import SPECIES, write_library
from tests.harness import identify, leaf

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))


def test_the_wheel_holds_every_file_of_the_package_and_the_migrations(wheel):
    expected = {
        f"leafid/{path.relative_to(ROOT).as_posix().removeprefix('app/leafid/')}"
        for top in ("app", "migrations")
        for path in (ROOT / top).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def install(installation, wheel, folder):
    """The command of an installation in that folder."""
    if installation == "wheel without dependencies":
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
        return ["env", f"PYTHONPATH={folder}", sys.executable, "-m", "leafid"]
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    source = wheel if installation == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-compile", source], check=True)
    return [folder / "bin/leafid"]


def test_an_installation_works_outside_the_checkout(installation, wheel, sqlite_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    leafid = install(installation, wheel, tmp_path / "installed")
    write_library(tmp_path / "leaves", per_species=2, species=SPECIES[:3])

    subprocess.run([*leafid, "import", "leaves"], env=sqlite_store.environment(method="combined"), check=True)
    client = sqlite_store.serve(command=leafid, method="combined").client

    answer = identify(client, leaf(SPECIES[1], 9)).json()
    assert (answer["method"], answer["results"][0]["species"]) == ("combined", SPECIES[1])
    parts = re.findall(r'(?:src|href)="([^":#]*static/[^"]+)"', client.get("/").text)
    assert parts and all(client.get(part).status_code == 200 for part in [*parts, "/docs"])


def test_every_dependency_has_a_lower_bound_and_a_pin_that_meets_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = dict(line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines())
    for requirement in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        assert ">=" in str(requirement.specifier), requirement
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


def test_the_compose_file_has_no_default_secret_and_can_scale():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    secrets = [
        value
        for service in services.values()
        for name, value in service.get("environment", {}).items()
        if re.search("PASSWORD|TOKEN", name)
    ]
    assert len(secrets) == 3 and all(re.fullmatch(r"\$\{\w+:\?.*\}", value) for value in secrets)
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]


def test_no_two_classes_share_a_name():
    names = Counter(
        name
        for path in (ROOT / "app").rglob("*.py")
        for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    )
    assert [name for name, count in names.items() if count > 1] == []
