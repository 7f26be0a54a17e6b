"""`survey.db`: its tables, its migrations, and the lock that lets one process write to it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from damage_inst.core.errors import InputError

FILE_NAME = "survey.db"
LOCK_NAME = ".survey.lock"

# To change the schema, add a script at the end. A released one is never edited.
# The file's `user_version` counts those that it has been through.
MIGRATIONS = [
    """
    -- What can't be made again.
    CREATE TABLE settings (only INTEGER PRIMARY KEY CHECK (only = 1), body TEXT NOT NULL);
    CREATE TABLE classes (name TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE models (key TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT, page INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
        name TEXT NOT NULL, relative_path BLOB NOT NULL, absolute_path BLOB NOT NULL, signature TEXT NOT NULL,
        notes TEXT NOT NULL, present INTEGER NOT NULL DEFAULT 1, model TEXT REFERENCES models
    );
    CREATE TABLE detections (
        photo INTEGER REFERENCES photos, model TEXT REFERENCES models,
        time TEXT NOT NULL, proposals TEXT NOT NULL,
        PRIMARY KEY (photo, model)
    );
    CREATE TABLE finding_ids (id TEXT PRIMARY KEY, photo INTEGER NOT NULL REFERENCES photos);
    CREATE TABLE edits (
        number INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER NOT NULL REFERENCES photos, body TEXT NOT NULL
    );
    CREATE INDEX edits_by_photo ON edits (photo);
    CREATE TABLE defect_numbers (
        finding TEXT REFERENCES finding_ids, class TEXT, letter TEXT NOT NULL, serial INTEGER NOT NULL,
        PRIMARY KEY (finding, class)
    );
    CREATE TABLE last_serials (letter TEXT PRIMARY KEY, serial INTEGER NOT NULL);
    CREATE TABLE label_copies (
        photo INTEGER REFERENCES photos, place TEXT, body TEXT NOT NULL, PRIMARY KEY (photo, place)
    );
    CREATE TABLE not_inspected (name TEXT PRIMARY KEY, message TEXT NOT NULL);

    -- What is derived, and kept only to save time.
    CREATE TABLE readings (photo INTEGER PRIMARY KEY REFERENCES photos, body TEXT NOT NULL);
    CREATE TABLE measurements (
        photo INTEGER REFERENCES photos, key TEXT, body TEXT NOT NULL, PRIMARY KEY (photo, key)
    );
    CREATE TABLE exports (path TEXT PRIMARY KEY, stamp TEXT);
    """,
    """
    ALTER TABLE photos ADD COLUMN raster_window TEXT;
    ALTER TABLE photos ADD COLUMN lent_scale TEXT;
    CREATE TABLE comparison (only INTEGER PRIMARY KEY CHECK (only = 1), body TEXT NOT NULL);

    -- Surfaces, which are derived.
    CREATE TABLE summaries (photo INTEGER PRIMARY KEY REFERENCES photos, spots BLOB NOT NULL);
    CREATE TABLE matches (
        photo INTEGER REFERENCES photos, other INTEGER REFERENCES photos, body TEXT NOT NULL,
        PRIMARY KEY (photo, other)
    );
    CREATE TABLE elements (element TEXT PRIMARY KEY, searched TEXT NOT NULL, laid_out TEXT NOT NULL);
    CREATE TABLE placements (
        photo INTEGER PRIMARY KEY REFERENCES photos, element TEXT NOT NULL, surface INTEGER NOT NULL,
        x0 REAL NOT NULL, y0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX placements_by_surface ON placements (surface, x0);
    CREATE TABLE apart (
        photo INTEGER PRIMARY KEY REFERENCES photos, element TEXT NOT NULL, reason TEXT NOT NULL
    );
    """,
    """
    -- Where the person was in the review app.
    CREATE TABLE bookmark (only INTEGER PRIMARY KEY CHECK (only = 1), body TEXT NOT NULL);
    """,
]


class Database:
    """One connection, which threads may share."""

    def __init__(self, folder: Path, write: bool) -> None:
        """Open the file in `folder`. With `write`, take the lock, and make or upgrade the file."""
        self.path = folder / FILE_NAME
        self._turn = threading.RLock()
        self._lock = FileLock(folder / LOCK_NAME, blocking=False, thread_local=False)
        if write:
            self._take_lock()
        try:
            with self._explained():
                self._connection = sqlite3.connect(
                    self.path, timeout=60, isolation_level=None, check_same_thread=False
                )
        except InputError:
            self._lock.release()
            raise
        try:
            self._connection.row_factory = sqlite3.Row
            self.run("PRAGMA foreign_keys = ON")
            self._upgrade()
            if not write:
                self.run("PRAGMA query_only = ON")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()
        self._lock.release()

    def run(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        """The rows that one SQL `statement` gives, with `values` in the place of its question marks."""
        with self._turn, self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that the block writes is on the disk when it ends, or none of it is. Blocks may nest."""
        with self._turn:
            self.run("SAVEPOINT block")
            try:
                yield
                self.run("RELEASE block")
            except BaseException:
                if self._connection.in_transaction:  # after a full disk, SQLite has rolled back by itself
                    self.run("ROLLBACK TO block")
                    self.run("RELEASE block")
                raise

    def _take_lock(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"{self.path.parent}: another damage-inst is working in this folder, and only one may change "
                "a survey at a time. Wait for it to end, or stop it."
            ) from None

    def _upgrade(self) -> None:
        [(version,)] = self.run("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise InputError(f"{self.path}: was written by a newer damage-inst. Upgrade to read it.")
        if version < len(MIGRATIONS) and not self._lock.is_locked:
            Database(self.path.parent, write=True).close()
            return
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            with self._explained():
                self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Tell the user of what is wrong with the file or its disk. A fault in our SQL stays as it is."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise InputError(f"{self.path}: is damaged ({error}). Restore it from a backup.") from error
            if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise InputError(f"{self.path}: {error}. Put that right, and try again.") from error
            raise
