"""Opening a study's folder, and making it if it is new."""

import json
from dataclasses import dataclass
from filecmp import cmp
from functools import cached_property
from pathlib import Path
from random import sample

import numpy as np

from nearer.data.kinds import TRIPLET
from nearer.data.labels import positions
from nearer.design.sessions import Question
from nearer.errors import InputError
from nearer.io.features.reading import read_features
from nearer.io.store.database import Database
from nearer.io.store.location import SETTINGS_NAME, STIMULI_NAME, open_database, prepare_database
from nearer.io.write.atomic import write_atomically
from nearer.server import stimuli
from nearer.server.settings import Design, Settings, first_settings, read_settings


@dataclass(frozen=True)
class Study:
    """What stays the same while a server runs."""

    folder: Path
    settings: Settings
    items: dict[int, stimuli.Item]
    secret: str  # opens the dashboard
    mark: str  # tells it from another study at the same address, in a browser's storage
    validation: list[Question]  # the questions that everyone gets

    @classmethod
    def stored(cls, folder: Path, settings: Settings, database: Database) -> Study:
        """Return the study as its database has it."""
        items = {own.id: own for own in stimuli.stored_items(database)}
        secret, mark, validation = database.one("SELECT secret, mark, validation FROM study")
        count = max(settings.design.extras[1], 1)  # for those who began when there were more
        return cls(folder, settings, items, secret, mark, json.loads(validation)[:count])

    @cached_property
    def asked(self) -> list[int]:
        """The ids of the items that new questions are about."""
        return [own.id for own in self.items.values() if own.is_asked]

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
    source, width = (folder / settings.items).resolve(), settings.design.asked_kind.width
    tables = [folder / own for own in settings.features]
    if missing := [own for own in tables if not own.exists()]:
        raise InputError(f"{folder / SETTINGS_NAME} names features that are not at {missing[0]}.")
    has_other_items = items is not None and items.resolve() != source
    if has_other_items or not all(any(cmp(own, table) for table in tables) for own in features):
        raise InputError(
            f"{folder} exists already, with other {'items' if has_other_items else 'features'}. "
            f"To change them, edit {folder / SETTINGS_NAME}."
        )
    prepare_database(folder, url)
    with open_database(folder) as database:
        if source.exists() or not (known := stimuli.stored_items(database)):
            if not wanted:  # a new study's have just been checked
                wanted = stimuli.items_in(source, notes)
                _check_items(list(wanted), width, source, tables)
            notes += stimuli.update_items(database, folder, source, wanted)
        else:
            notes.append(f"{source} is not here, so the study uses its own copy of the items.")
            _check_items([own.label for own in known if own.is_asked], width, folder, tables)
            stimuli.refuse_altered_copies(database, folder)
        _complete_validation(settings.design, database)
        return Study.stored(folder, settings, database), notes


def _complete_validation(design: Design, database: Database) -> None:
    """Keep the validation questions that can still be asked, and draw any that are lacking."""
    with database.writing():
        asked = {own.id for own in stimuli.stored_items(database) if own.is_asked}
        width = design.asked_kind.width
        earlier = json.loads(database.one("SELECT validation FROM study")[0])
        kept = [own for own in earlier if len(own) == width and asked.issuperset(own)]
        kept += [sample(list(asked), width) for _ in range(len(kept), max(design.extras[1], 1))]
        database.run("UPDATE study SET validation = ?", json.dumps(kept))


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
            f"A study keeps its items in {copies}, which exists. Choose another folder."
        )
    wanted = stimuli.items_in(items, notes)
    _check_items(list(wanted), TRIPLET.width, items, features)
    stimuli.refuse_damaged(items, list(wanted))
    names = [f"features/{number}/{path.name}" for number, path in enumerate(features, 1)]
    for path, name in zip(features, names, strict=True):
        stimuli.keep_copy(path, folder / name)
    text = first_settings(folder, items, names).encode()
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
