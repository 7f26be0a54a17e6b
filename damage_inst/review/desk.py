"""What the page can ask of a survey. Each method takes a message, and answers with plain data."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Literal

from pydantic import Field

from damage_inst.core.classes import RESERVED, DamageClass, class_named, find_class
from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError, reading
from damage_inst.core.outline import Outline
from damage_inst.detection.models import load_model
from damage_inst.detection.outlining import Glimpse, glimpse
from damage_inst.detection.spec import Predictor
from damage_inst.review import history
from damage_inst.review.actions import Action, SetElements, Target
from damage_inst.review.chores import Chores, model_with_features
from damage_inst.review.messages import Id, Message, Name
from damage_inst.review.overview import Overview, sums_of, total_rows
from damage_inst.review.pictures import TILE, Pictures, check_file
from damage_inst.review.shapes import Canvas, Shape
from damage_inst.review.views import Json, class_views, outline_path, photo_view, units_of
from damage_inst.survey.edits import LoggedEdit, Part, SetElement, SetScale, Tie
from damage_inst.survey.photos import Photo
from damage_inst.survey.store import Survey


class OutOfDate(InputError):
    """The page made its edit on a photo that has changed since it was shown."""


class Nothing(Message):
    pass


class Since(Message):
    since: Id  # the version of the overview that the page has


class OnPhoto(Message):
    photo: Id


class Act(OnPhoto, Since):
    revision: Id  # of the photo, as the page shows it
    action: Action


class OnStep(OnPhoto, Since):
    step: Id


class Draft(OnPhoto):
    cls: Name
    shape: Shape


class Warm(OnPhoto):
    window: Box | None = None  # where patches are about to be outlined


class HistoryPage(Message):
    photo: Id | None = None
    before: Id | None = None


class NewClass(Message):
    name: Name
    slender: bool


class Bookmark(Message):
    """Where the person is, which the survey keeps for the next time."""

    photo: Id | None = None
    finding: str | None = Field(default=None, max_length=200)
    order: Literal["photo", "worst", "doubt"] = "photo"
    doubtful: bool = False  # whether those are shown


class Desk:
    """One survey, open for any number of tabs. Threads may share it."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.pictures = Pictures()
        self.overview = Overview(survey)
        self.chores = Chores(survey, self.overview)
        self._editing = threading.Lock()  # held from the check of a revision until its edits are stored
        self._looking = threading.Lock()  # so that a click waits for the look that has begun
        self._cached_glimpse = lru_cache(maxsize=4)(self._new_glimpse)

    def start(self, _: Nothing) -> Json:
        """All that the page needs in order to show its first photo."""
        stored = self.survey.database.run("SELECT body FROM bookmark")
        return {
            "title": self.survey.settings.title,
            "tile": TILE,
            "photos": [{"id": p.id, "name": p.name, "size": p.file.size} for p in self.survey.photos()],
            "classes": self._classes(),
            "bookmark": (Bookmark.model_validate_json(stored[0][0]) if stored else Bookmark()).model_dump(),
        }

    def changes(self, message: Since) -> Json:
        """What other tabs and the chores have done. The page asks every few seconds."""
        return self.overview.changes(message.since) | {
            "classes": self._classes(),
            "chore": self.chores.view(),
        }

    def photo(self, message: OnPhoto) -> Json:
        """One photo with its findings, measured if its file can be read."""
        # Taken first: if an edit slips in between, the page's next one is refused, and none is lost.
        revision = history.revision(self.survey, message.photo)
        state, trouble = self.survey.state(message.photo), None
        try:
            check_file(state.photo)
            if not state.is_measured:
                state = self.survey.measure(message.photo, self.pictures.pixels(state.photo))
                self.overview.update(message.photo)
        except InputError as error:
            trouble = str(error)
        extra = {
            "revision": revision,
            "trouble": trouble,
            "totals": total_rows([sums_of(state)], units_of(self.survey)),
        }
        return photo_view(self.survey, state) | extra

    def act(self, message: Act) -> Json:
        """Store the edits of an action. They are on the disk before the answer leaves."""
        with self._editing:
            is_stale = message.revision != history.revision(self.survey, message.photo)
            if is_stale and not isinstance(message.action, SetElements):
                raise OutOfDate("This photo was changed in another tab. Here it is as it now stands.")
            made = self.survey.apply(*message.action.edits(self._target(message.photo)))
        drawn = [logged.edit.finding for logged in made if logged.edit.kind == "draw"]
        answer = self._after(made, message.photo, message.since)
        return answer | {"step": made[0].number if made else None, "drawn": drawn}

    def undo(self, message: OnStep) -> Json:
        return self._revisit(history.undo, message)

    def redo(self, message: OnStep) -> Json:
        return self._revisit(history.redo, message)

    def steps(self, message: HistoryPage) -> Json:
        return history.recent_steps(self.survey, message.photo, message.before)

    def draft(self, message: Draft) -> Json:
        """The outline that a shape would have. Nothing is stored."""
        target = self._target(message.photo)
        defect = message.shape.mask(target.canvas, target.cls(message.cls))
        return {"outline": outline_path(Outline.of(defect, target.state.photo.file.size)) if defect else ""}

    def warm(self, message: Warm) -> Json:
        """Do now what the person is about to wait for."""
        photo = self.survey.records.photo(message.photo)
        self.pictures.pixels(photo)
        if message.window:
            self._glimpse(photo, message.window)
        return {}

    def add_class(self, message: NewClass) -> Json:
        with self._editing, reading("The class"):
            if find_class(message.name, RESERVED):
                raise ValueError(f"{message.name} means “no damage” in datasets. Choose another name.")
            cls = class_named(message.name, self.survey.classes)
            if cls not in self.survey.classes:
                self.survey.add_classes(
                    DamageClass(cls.name, cls.colour, cls.slender or message.slender, cls.aliases)
                )
        return {"name": cls.name, "classes": self._classes()}

    def bookmark(self, message: Bookmark) -> Json:
        self.survey.database.run("INSERT OR REPLACE INTO bookmark VALUES (1, ?)", message.model_dump_json())
        return {}

    def _classes(self) -> list[Json]:
        rule = self.survey.settings.rule
        return class_views(self.survey.classes, rule.load() if rule else None)

    def _target(self, photo_id: int) -> Target:
        state = self.survey.state(photo_id)
        photo = state.photo
        canvas = Canvas(
            Box(0, 0, *photo.file.size), partial(self.pictures.pixels, photo), partial(self._glimpse, photo)
        )
        return Target(self.survey, state, canvas)

    def _revisit(self, change: Callable[[Survey, Sequence[LoggedEdit]], None], message: OnStep) -> Json:
        with self._editing:
            made = history.step(self.survey, message.step)
            change(self.survey, made)
        first = made[0]
        where = {"photo": first.photo, "finding": getattr(first.edit, "finding", None)}
        answer = self._after(made, message.photo, message.since)
        return answer | {"words": history.describe(made), "where": where}

    def _after(self, made: Sequence[LoggedEdit], shown: int, since: int) -> Json:
        """The answer once the edits `made` have come or gone, for a page that has the photo `shown`."""
        edited = {logged.photo for logged in made}
        if edited:
            self.overview.outdate(edited)
            self.chores.exports_are_due = True
        view = self.photo(OnPhoto(photo=shown))
        self.overview.update(shown)
        changes = self.overview.changes(since, catch_up=len(edited) > 1)
        if any(isinstance(logged.edit, Part | Tie | SetElement | SetScale) for logged in made):
            self.chores.place_photos()
        return {"photo": view, "changes": changes | {"chore": self.chores.view()}}

    @cached_property
    def _predictor(self) -> Predictor:
        return load_model(model_with_features(self.survey)).predictor

    def _glimpse(self, photo: Photo, window: Box) -> Glimpse:
        with self._looking:
            return self._cached_glimpse(photo.id, window.within(Box(0, 0, *photo.file.size)))

    def _new_glimpse(self, photo: int, window: Box) -> Glimpse:
        if not all(window.shape):
            raise InputError("None of the photo is in view.")
        return glimpse(self.pictures.pixels(self.survey.records.photo(photo)), window, self._predictor)
