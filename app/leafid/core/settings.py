"""The settings, read from `LEAFID_*` environment variables."""

from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from leafid.core.errors import SetupError
from leafid.core.types import Method

MEGABYTE = 10**6


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEAFID_", env_ignore_empty=True, frozen=True)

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
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        faults = (f"LEAFID_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise SetupError("; ".join(faults)) from None
