"""A study's settings, from its study.toml."""

import json
import os
import re
from difflib import get_close_matches
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from nearer.data.kinds import Kind, kind_named
from nearer.design.sessions import MAX_PER_PERSON, PER_PERSON, extras_for
from nearer.errors import InputError
from nearer.io.store.location import SETTINGS_NAME, written_settings

Texts = Annotated[list[str], BeforeValidator(lambda own: [own] if isinstance(own, str) else own)]
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Design(_Section):
    """What is asked, and of how many."""

    kind: str = "triplet"
    questions_per_person: int = Field(default=PER_PERSON, ge=1, le=MAX_PER_PERSON)
    people: int = Field(default=0, ge=0)
    practice: int = Field(default=3, ge=0, le=100)
    attention_checks: int | None = Field(default=None, ge=0)
    validation: int | None = Field(default=None, ge=0)
    break_every: int = Field(default=50, ge=0)
    random_share: float = Field(default=0.1, ge=0, le=1)

    @cached_property
    def asked_kind(self) -> Kind:
        """The kind of question."""
        return kind_named(self.kind)

    @cached_property
    def extras(self) -> tuple[int, int]:
        """How many of each person's questions are checks, and how many for validation."""
        return extras_for(self.questions_per_person, self.attention_checks, self.validation)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.asked_kind, self.extras
        return self


class Wording(_Section):
    """What participants read, in Markdown."""

    consent: str
    instructions: str = ""
    prompt: str = ""
    debrief: str = ""
    style: str = ""


class Condition(_Section):
    """The texts that differ for one condition."""

    instructions: str | None = None
    prompt: str | None = None


class Recruiting(_Section):
    """How participants arrive, and how they show that they finished."""

    id_parameter: str = "PROLIFIC_PID"
    other_parameters: Texts = []
    require_id: bool = False
    completion_code: str = ""
    redirect: str = Field(default="", pattern=r"^(https?://[^/{}\s]+(/\S*)?)?$")
    allowed_origins: Texts = []

    @property
    def parameters(self) -> list[str]:
        """The names of all the URL parameters that are stored."""
        return [self.id_parameter, *self.other_parameters]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if unknown := set(PLACEHOLDER.findall(self.redirect)) - {"code", "id", *self.parameters}:
            raise ValueError(
                f"redirect has {{{unknown.pop()}}}, which is not code, id or a parameter that is "
                "stored"
            )
        return self


class Settings(_Section):
    """All of study.toml. Its comments explain each setting."""

    title: str
    items: str
    features: Texts = []
    design: Design = Design()
    text: Wording
    recruiting: Recruiting = Recruiting()
    conditions: dict[Annotated[str, Field(min_length=1)], Condition] = {}


def read_settings(folder: Path) -> Settings:
    """Return a study's settings, or raise `InputError` that names each faulty one."""
    try:
        return Settings.model_validate(written_settings(folder))
    except ValidationError as error:
        raise InputError(f"In {folder / SETTINGS_NAME}, {in_words(error)}") from None


def in_words(error: ValidationError) -> str:
    """Return the first faults that Pydantic found, each with its place."""

    def reason(fault: Any) -> str:
        if fault["type"] == "extra_forbidden":
            sections = Settings, Design, Wording, Recruiting
            known = [name for section in sections for name in section.model_fields]
            like = set(get_close_matches(fault["loc"][-1], known, 1, 0.7)) - {fault["loc"][-1]}
            return "there is no such setting here" + "".join(f" (is {own} meant?)" for own in like)
        if fault["type"] == "string_type":
            return "it must be text in quotes"
        if fault["type"] == "string_pattern_mismatch":
            return "it must be an address that starts with https://"
        return str(fault["msg"]).removeprefix("Value error, ").rstrip(".")

    faults = error.errors(include_input=False)[:5]
    return (
        "; ".join(
            f"{'.'.join(map(str, own['loc']))[:80] or 'the body'}: {reason(own)}" for own in faults
        )
        + "."
    )


def first_settings(folder: Path, items: Path, features: list[str]) -> str:
    """Return the commented study.toml of a new study."""
    is_near = items.resolve().anchor == folder.resolve().anchor and not items.is_absolute()
    path = os.path.relpath(items.resolve(), folder.resolve()) if is_near else items.resolve()
    template = (files("nearer.server") / "assets" / SETTINGS_NAME).read_text("utf-8")
    values = {"ITEMS": Path(path).as_posix(), "FEATURES": features}
    return re.sub(
        '"(ITEMS|FEATURES)"', lambda own: json.dumps(values[own[1]], ensure_ascii=False), template
    )
