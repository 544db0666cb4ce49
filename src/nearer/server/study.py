"""Opening a study's folder, and making it if it is new."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from nearer.data.kinds import TRIPLET
from nearer.data.labels import positions
from nearer.design.sessions import Question, validation_questions
from nearer.errors import InputError
from nearer.io.features.reading import read_features
from nearer.io.store.database import Database
from nearer.io.store.location import SETTINGS_NAME, STIMULI_NAME, open_database, prepare_database
from nearer.io.write.atomic import write_atomically
from nearer.server import stimuli
from nearer.server.settings import Settings, first_settings, read_settings


@dataclass(frozen=True)
class Study:
    """What stays the same while a server runs."""

    folder: Path
    settings: Settings
    items: dict[int, stimuli.Item]
    secret: str  # opens the dashboard
    seed: str

    @classmethod
    def stored(cls, folder: Path, settings: Settings, database: Database) -> Study:
        """Return the study as its database has it."""
        items = {own.id: own for own in stimuli.stored_items(database)}
        return cls(folder, settings, items, *database.one("SELECT secret, seed FROM study"))

    @cached_property
    def asked(self) -> list[int]:
        """The ids of the items that new questions are about."""
        return [own.id for own in self.items.values() if own.is_asked]

    @cached_property
    def validation(self) -> list[Question]:
        """The questions that everyone gets."""
        design = self.settings.design
        return validation_questions(
            design.asked_kind, self.asked, max(design.extras[1], 1), self.seed
        )

    @property
    def mark(self) -> str:
        """What tells it from another study at the same address, in a browser's storage."""
        return hashlib.sha256(self.seed.encode()).hexdigest()[:12]

    @property
    def features(self) -> list[Path] | None:
        """Its tables of features, if it has any."""
        return [self.folder / own for own in self.settings.features] or None


def open_study(
    folder: Path, items: Path | None, features: list[Path], url: str | None
) -> tuple[Study, list[str]]:
    """Return the study in a folder, with notes for the researcher. `items` makes a new one."""
    notes, wanted = list[str](), None
    if not (folder / SETTINGS_NAME).exists():
        wanted = _create(folder, items, features, notes)
    settings = read_settings(folder)
    source, tables = folder / settings.items, [folder / own for own in settings.features]
    for option, given, own in (
        ("items", [items] if items else [], [source]),
        ("features", features, tables),
    ):
        if given and [path.resolve() for path in given] != [path.resolve() for path in own]:
            raise InputError(
                f"{folder} exists already, with other {option}. To change them, edit "
                f"{folder / SETTINGS_NAME}."
            )
    prepare_database(folder, url)
    with open_database(folder) as database:
        if source.exists() or not stimuli.stored_items(database):
            wanted = wanted or stimuli.items_in(source, notes)
            _check_items(list(wanted), settings.design.asked_kind.width, source, tables)
            notes += stimuli.update_items(database, folder, source, wanted)
        else:
            notes.append(
                f"{source} is not here, so the study goes on with its own copy of the items."
            )
            stimuli.refuse_altered_copies(database, folder)
        study = Study.stored(folder, settings, database)
    if not wanted:
        _check_items(
            [study.items[own].label for own in study.asked],
            settings.design.asked_kind.width,
            folder,
            tables,
        )
    return study, notes


def _create(
    folder: Path, items: Path | None, features: list[Path], notes: list[str]
) -> dict[str, str | None]:
    """Write the settings of a new study, once its items are known to be good. Return those."""
    if items is None:
        raise InputError(
            f"{folder} is no study yet. To make it one, name its items, as in --items pictures/."
        )
    if folder.resolve().is_relative_to(items.resolve()):
        raise InputError(f"The study's folder must lie outside {items}, as it gets a copy of that.")
    if (copies := folder / STIMULI_NAME).exists() and items.resolve() != copies.resolve():
        raise InputError(
            f"A study keeps its items in {copies}, which exists already. Choose another folder."
        )
    wanted = stimuli.items_in(items, notes)
    _check_items(list(wanted), TRIPLET.width, items, features)
    stimuli.refuse_damaged(items, list(wanted))
    text = first_settings(folder, items, features).encode()
    write_atomically({folder / SETTINGS_NAME: lambda file: file.write(text)})
    notes.append(
        "Before you recruit, put your own consent form and instructions in "
        f"{folder / SETTINGS_NAME}."
    )
    return wanted


def _check_items(labels: list[str], width: int, source: Path, features: list[Path]) -> None:
    if len(labels) < width:
        raise InputError(f"A question needs {width} items, and {source} has {len(labels)}.")
    known = np.array(labels, object)
    for table in read_features(features, known) if features else ():
        if (positions(known, table.blocks[0].items) < 0).all():
            raise InputError(
                f"The features {table.name} describe none of the items, such as {labels[0]!r}."
            )
