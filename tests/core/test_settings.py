import pytest

from leafid.core.errors import SetupError
from leafid.core.settings import Settings, load_settings


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("REQUIRE_KEYS", "REQUIRE_KEY"),
        ("KEY_REQUIRED", "REQUIRE_KEY"),
        ("REQUIRE_API_KEY", "REQUIRE_KEY"),
        ("REQUIRE_AUTH", "REQUIRE_KEY"),
        ("require-key", "REQUIRE_KEY"),
        ("DB_URL", "DATABASE_URL"),
        ("MAX_UPLOAD", "MAX_UPLOAD_MB"),
        ("ADMIN_TOKEN_FILE", "ADMIN_TOKEN"),
    ],
)
def test_a_name_close_to_a_settings_is_refused_without_its_value(monkeypatch, given, meant):
    monkeypatch.setenv(f"LEAFID_{given}", "a secret")
    with pytest.raises(SetupError, match=rf"LEAFID_{given} is not a setting.*LEAFID_{meant}\?") as refusal:
        load_settings()
    assert "secret" not in str(refusal.value)


def test_every_slip_of_one_letter_is_refused(monkeypatch):
    for name in map(str.upper, Settings.model_fields):
        for at in range(len(name)):
            for slip in (
                name[:at] + name[at + 1 :],
                f"{name[:at]}Z{name[at + 1 :]}",
                f"{name[:at]}Z{name[at:]}",
            ):
                with monkeypatch.context() as patch, pytest.raises(SetupError, match=rf"LEAFID_{name}\?"):
                    patch.setenv(f"LEAFID_{slip}", "1")
                    load_settings()


def test_the_variables_of_other_programs_and_empty_ones_are_left_alone(monkeypatch):
    tests = "TEST_DATA TEST_DATABASE_URL"
    kubernetes = "SERVICE_HOST SERVICE_PORT SERVICE_PORT_HTTP PORT PORT_8000_TCP PORT_8000_TCP_ADDR"
    neighbours = "DATABASE_PORT DATABASE_SERVICE_HOST WORKERS_PORT"
    docker = "NAME ENV_LEAFID_DATA_DIR 1_ENV_LEAFID_REQUIRE_KEY LISTEN"
    for name in f"{tests} {kubernetes} {neighbours} {docker} URL KEY VERSION HOME".split():
        monkeypatch.setenv(f"LEAFID_{name}", "tcp://10.0.0.1:8000")
    monkeypatch.setenv("LEAFID_REQUIRE_KEYS", "")
    monkeypatch.setenv("leafid_require_key", "true")
    assert load_settings().require_key


def test_the_server_does_not_start_on_a_misspelt_setting(sqlite_store):
    result = sqlite_store.run("serve", "--port", 0, require_keys=True)
    assert result.returncode == 1
    assert result.stderr.startswith("leafid: LEAFID_REQUIRE_KEYS is not a setting")
