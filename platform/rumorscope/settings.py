"""Settings, from `RUMORSCOPE_*` variables and from the local server stack while it is up."""

from datetime import time
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import AfterValidator, Field, NonNegativeFloat, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from rumorscope.defaults import AFFECT_MODEL, TEXT_ENCODER
from rumorscope.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RUMORSCOPE_", env_ignore_empty=True, extra="ignore")

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Path("~/.rumorscope")
    graph_url: SecretStr | None = None
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None

    affect_model: str = AFFECT_MODEL
    text_encoder: str = TEXT_ENCODER
    segmentation: Literal["pace", "paper"] = "pace"
    edge_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0.4, 0.4, 0.2)
    schedule_seconds: float = Field(default=60, ge=0.1)
    inbox_quiet_seconds: NonNegativeFloat = 30
    retrain_hours: Annotated[float, Field(gt=0, le=10**6)] | None = None
    alert_threshold: float = Field(default=0.8, ge=0, le=1)
    alert_words: str = ""
    alert_urls: SecretStr | None = None
    webhook_url: SecretStr | None = None
    digest_at: time | None = None
    query_rows: int = Field(default=1000, gt=0)
    query_seconds: float = Field(default=10, gt=0)
    query_megabytes: int = Field(default=2048, ge=128)
    public_url: Annotated[str, Field(pattern=r"^https?://[^/@\s?#]+/?$")] | None = None
    upload_megabytes: int = Field(default=500, gt=0)
    batch_size: int = Field(default=250_000, gt=0)

    def sql_url(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self.home / 'rumorscope.sqlite'))}"


def current_settings() -> Settings:
    """The variables that are set, and below them the URLs of the home's running stack."""
    try:
        return Settings(_env_file=Settings().home / "stack.env")  # type: ignore[call-arg]
    except ValidationError as error:
        # Never the value: it may be a URL with a password.
        problems = [f"RUMORSCOPE_{str(item['loc'][0]).upper()}: {item['msg']}" for item in error.errors()]
        raise InputError("; ".join(problems)) from None
    except ValueError as error:
        raise InputError(str(error)) from None
