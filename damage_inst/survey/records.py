"""The survey's tables, as typed reads and writes. Nothing here decides anything."""

import itertools
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from damage_inst.core.classes import DamageClass, in_order
from damage_inst.core.errors import InputError, reading
from damage_inst.core.outline import Outline
from damage_inst.io.files import relative_name
from damage_inst.io.rasters import Window
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale
from damage_inst.survey.database import Database
from damage_inst.survey.edits import LoggedEdit
from damage_inst.survey.findings import Measurement, Proposal
from damage_inst.survey.photo_job import Reading
from damage_inst.survey.photos import Photo, PhotoFile, Signature
from damage_inst.survey.settings import Model, Settings
from damage_inst.survey.stored import Stored, digest_of

S = TypeVar("S", bound=Stored)
_PROPOSALS = TypeAdapter(list[Proposal])
_SIGNATURE = TypeAdapter(Signature)
_NOTES = TypeAdapter(PhotoNotes)


class Records:
    """Wherever a method takes `photo`, that is the photo's id."""

    def __init__(self, database: Database) -> None:
        self.folder = database.path.parent
        self._database = database
        self._run = database.run

    def parse(self, kind: type[S], body: str) -> S:
        """The structure of type `kind` that a row's JSON `body` holds."""
        with reading(self._database.path):
            return kind.model_validate_json(body)

    # The survey as a whole

    def settings(self) -> Settings | None:
        """None in a file that has only just been made."""
        return next((self.parse(Settings, body) for (body,) in self._run("SELECT body FROM settings")), None)

    def save_settings(self, settings: Settings) -> None:
        self._run("INSERT OR REPLACE INTO settings VALUES (1, ?)", settings.model_dump_json())

    def classes(self) -> list[DamageClass]:
        rows = self._run("SELECT body FROM classes")
        with reading(self._database.path):
            return in_order(_parse_class(body) for (body,) in rows)

    def save_classes(self, classes: Iterable[DamageClass]) -> None:
        for cls in classes:
            self._run("INSERT OR REPLACE INTO classes VALUES (?, ?)", cls.name, json.dumps(cls.to_json()))

    def model(self, key: str) -> Model:
        [(body,)] = self._run("SELECT body FROM models WHERE key = ?", key)
        return self.parse(Model, body)

    def add_model(self, model: Model) -> None:
        self._run("INSERT OR IGNORE INTO models VALUES (?, ?)", model.key, model.model_dump_json())

    def not_inspected(self) -> dict[str, str]:
        """A sentence for each file that failed, by its name. Neither holds a folder of this machine."""
        return {row[0]: row[1] for row in self._run("SELECT * FROM not_inspected ORDER BY name")}

    def save_not_inspected(self, messages: Mapping[str, str]) -> None:
        with self._database.transaction():
            self._run("DELETE FROM not_inspected")
            for name, message in messages.items():
                self._run("INSERT INTO not_inspected VALUES (?, ?)", name, message)

    # Photos

    def photos(self) -> list[Photo]:
        """All of them, present or not, in the order that they were added."""
        return [self._photo(row) for row in self._run("SELECT * FROM photos ORDER BY id")]

    def photo(self, photo: int) -> Photo:
        for row in self._run("SELECT * FROM photos WHERE id = ?", photo):
            return self._photo(row)
        raise InputError(f"{self.folder}: has no photo with the id {photo}.")

    def _photo(self, row: sqlite3.Row) -> Photo:
        # The first holds when the results have moved with the photos, and the second when without them.
        relative = os.path.normpath(f"{self.folder}/{os.fsdecode(row['relative_path'])}")
        absolute = os.fsdecode(row["absolute_path"])
        path = Path(relative if relative == absolute or Path(relative).is_file() else absolute)
        with reading(self._database.path):
            notes, signature = _NOTES.validate_json(row["notes"]), _SIGNATURE.validate_json(row["signature"])
            window = Window.model_validate_json(row["raster_window"]) if row["raster_window"] else None
            lent = Scale.from_json(json.loads(row["lent_scale"])) if row["lent_scale"] else None
        file = PhotoFile(path, row["page"], row["digest"], signature, (row["width"], row["height"]), window)
        return Photo(row["id"], row["name"], file, notes, bool(row["present"]), row["model"], lent)

    def save_photo(self, photo: int | None, name: str, file: PhotoFile, notes: PhotoNotes) -> int:
        """Add a photo, if `photo` is None, or note where it is now. Returns its id."""
        columns = {
            "name": name,
            "digest": file.digest,
            "page": file.page,
            "width": file.size[0],
            "height": file.size[1],
            "relative_path": os.fsencode(relative_name(file.path, self.folder)),
            "absolute_path": os.fsencode(file.path),
            "signature": json.dumps(file.signature),
            "notes": _NOTES.dump_json(notes).decode(),
            "raster_window": file.window.model_dump_json() if file.window else None,
            "present": True,
        }
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        if photo is not None:
            self._run(f"UPDATE photos SET ({names}) = ({marks}) WHERE id = ?", *columns.values(), photo)
            return photo
        self._run(f"INSERT INTO photos ({names}) VALUES ({marks})", *columns.values())
        return int(self._run("SELECT max(id) FROM photos")[0][0])

    def mark_absent(self, photo: int) -> None:
        self._run("UPDATE photos SET present = 0 WHERE id = ?", photo)

    # Findings

    def detections(self, photo: int, model: str | None = None) -> dict[str, list[Proposal]]:
        """The proposals of each model that has looked at the photo, or of that `model` alone, by its key."""
        rows = self._run(
            "SELECT model, proposals FROM detections WHERE photo = ? AND model = coalesce(?, model) "
            "ORDER BY rowid",
            photo,
            model,
        )
        with reading(self._database.path):
            return {key: _PROPOSALS.validate_json(body) for key, body in rows}

    def add_detection(self, photo: int, model: str, proposals: Sequence[Proposal]) -> None:
        body = _PROPOSALS.dump_json(list(proposals)).decode()
        self._run(
            "INSERT INTO detections VALUES (?, ?, ?, ?)", photo, model, datetime.now(UTC).isoformat(), body
        )
        self.show_model(photo, model)

    def show_model(self, photo: int, model: str) -> None:
        """Have the photo show the findings of `model`, which has looked at it."""
        self._run("UPDATE photos SET model = ? WHERE id = ?", model, photo)

    def photo_of(self, finding_id: str) -> int | None:
        """The photo in which a finding has, or once had, this id."""
        rows = self._run("SELECT photo FROM finding_ids WHERE id = ?", finding_id)
        return rows[0][0] if rows else None

    def new_id(self, photo: Photo, cls: str, outline: Outline, wanted: str = "") -> str:
        """An id that no finding has had: `wanted`, if that is free, or one made of the other arguments.

        It starts with a letter, so that spreadsheets keep it as text.
        """
        tries = itertools.count()
        while not wanted or self.photo_of(wanted) is not None:
            digest = digest_of(photo.file.digest, photo.file.page, cls, outline.digest, next(tries))
            wanted = f"D{digest[:10].upper()}"
        self._run("INSERT INTO finding_ids VALUES (?, ?)", wanted, photo.id)
        return wanted

    # Edits

    def edits(self, photo: int | None = None) -> list[LoggedEdit]:
        """The photo's edits, or all of them, in order."""
        if photo is None:
            rows = self._run("SELECT number, body FROM edits ORDER BY number")
        else:
            rows = self._run("SELECT number, body FROM edits WHERE photo = ? ORDER BY number", photo)
        return [self.parse(LoggedEdit, body).model_copy(update={"number": number}) for number, body in rows]

    def photo_of_edit(self, number: int) -> int | None:
        rows = self._run("SELECT photo FROM edits WHERE number = ?", number)
        return rows[0][0] if rows else None

    def add_edit(self, logged: LoggedEdit) -> LoggedEdit:
        """Append `logged`, and return it with its number."""
        self._run("INSERT INTO edits (photo, body) VALUES (?, ?)", logged.photo, logged.model_dump_json())
        return logged.model_copy(update={"number": self._run("SELECT max(number) FROM edits")[0][0]})

    # Measures

    def reading(self, photo: int) -> Reading | None:
        rows = self._run("SELECT body FROM readings WHERE photo = ?", photo)
        return self.parse(Reading, rows[0][0]) if rows else None

    def measurements(self, photo: int) -> dict[str, Measurement]:
        """Those that go with the photo's reading, by `measurement_key`."""
        rows = self._run("SELECT key, body FROM measurements WHERE photo = ?", photo)
        return {key: self.parse(Measurement, body) for key, body in rows}

    def save_measures(self, photo: int, read: Reading, measurements: Mapping[str, Measurement]) -> None:
        """Add `measurements`, and drop all that were made at another scale or by another method."""
        with self._database.transaction():
            before = self.reading(photo)
            if before is None or before.stamp != read.stamp:
                self._run("DELETE FROM measurements WHERE photo = ?", photo)
                self._run("INSERT OR REPLACE INTO readings VALUES (?, ?)", photo, read.model_dump_json())
            for key, each in measurements.items():
                self._run(
                    "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?)", photo, key, each.model_dump_json()
                )


@lru_cache(maxsize=256)
def _parse_class(body: str) -> DamageClass:
    return DamageClass.from_json(json.loads(body))
