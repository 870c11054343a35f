"""The settings, read from `LEAFID_*` environment variables."""

import os
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from leafid.core.errors import SetupError
from leafid.core.types import Method

MEGABYTE = 10**6
PREFIX = "LEAFID_"
MIN_LIKENESS = 0.65
"""An unknown name that has this share of its letters in common with a setting's is meant as that one."""
_OF_OTHERS = re.compile(r"TEST_.*|(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT(_\d+_.*)?|NAME|ENV_.*)")
"""The tests' variables, and what Kubernetes and Docker's links set for a service named leafid or leafid-*."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("leafid", appauthor=False))
    database_url: SecretStr | None = None
    method: Method = Method.COMBINED
    model_dir: Path | None = None

    admin_token: SecretStr | None = None
    require_key: bool = False
    max_pending: int = Field(default=100, ge=1)
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s?#]+$")
    trusted_proxies: str = "127.0.0.1,::1"

    workers: int | None = Field(default=None, ge=1)
    queue_per_worker: int = Field(default=16, ge=1)
    job_timeout: float = Field(default=60, gt=0)
    upload_timeout: float = Field(default=30, gt=0)
    max_upload_mb: float = Field(default=450, gt=0, le=500)
    upload_memory_mb: float = Field(default=1000, gt=0)

    @field_validator("data_dir", "model_dir")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("method", mode="before")
    @classmethod
    def _any_case(cls, method: str) -> str:
        return method.strip().lower()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: str | tuple[str, ...]) -> tuple[str, ...]:
        listed = origins.replace(",", " ").split() if isinstance(origins, str) else origins
        return tuple(origin.rstrip("/").lower() for origin in listed)

    @property
    def methods(self) -> tuple[Method, ...]:
        """What is computed for each reference, the default method first."""
        return (Method.HISTOGRAMS,) if self.method is Method.HISTOGRAMS else tuple(Method)


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those overrides that are not None."""
    _refuse_misspellings()
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise SetupError("; ".join(faults)) from None


def _refuse_misspellings() -> None:
    """A misspelt setting would keep its default, which for some leaves the service open."""
    known = [field.upper() for field in Settings.model_fields]
    faults = []
    for variable, value in sorted(os.environ.items()):
        before, _, name = variable.upper().partition(PREFIX)
        if before or not value or name in known or _OF_OTHERS.fullmatch(name):
            continue
        likeness, meant = max((_likeness(name, setting), setting) for setting in known)
        if likeness >= MIN_LIKENESS:
            faults.append(
                f"{variable} is not a setting. Did you mean {PREFIX}{meant}? Correct it or unset it."
            )
    if faults:
        raise SetupError(" ".join(faults))


def _likeness(name: str, setting: str) -> float:
    """From 0 to 1, with the words as they stand or in another order."""
    orders = [(name, setting), ["_".join(sorted(each.split("_"))) for each in (name, setting)]]
    return max(SequenceMatcher(None, one, other).ratio() for one, other in orders)
