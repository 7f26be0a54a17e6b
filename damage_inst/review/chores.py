"""Long work beside the editing, one piece at a time: exports, learning, and looking at the photos again."""

import logging
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.detection.models import load_model, model_file
from damage_inst.io.parallel import usable_cores
from damage_inst.review.learning import learn
from damage_inst.review.overview import Overview
from damage_inst.review.views import Json
from damage_inst.survey.executors import open_executor
from damage_inst.survey.exports import write_exports
from damage_inst.survey.pipeline import Plan, choose_model, plan_work, run_jobs
from damage_inst.survey.report import measured_states
from damage_inst.survey.store import Survey

log = logging.getLogger(__name__)

_PHOTOS_AT_ONCE = 4  # that a new model looks at, between two reports of progress


def model_with_features(survey: Survey) -> Path:
    """The survey's own model if it is an ONNX file with a foundation model in it, or else the shipped one."""
    named = survey.settings.model
    path = named.place.find(survey.folder) if named and named.place else None
    if path and path.suffix.lower() == ".onnx" and load_model(path, threads=1).spec.context:
        return path
    return model_file(None)


class Chores:
    def __init__(self, survey: Survey, overview: Overview) -> None:
        self.exports_are_due = False
        self._survey, self._overview = survey, overview
        self._turn = threading.Lock()
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._doing: str | None = None  # in words, while the thread runs
        self._outcome: Json = {"number": 0}  # of the last piece of work
        self._learned: Path | None = None
        self._places_are_due = False

    def view(self) -> Json:
        return {"doing": self._doing, "outcome": self._outcome, "exportsDue": self.exports_are_due}

    def export(self) -> None:
        self._start("Writing the report and the tables", self._export)

    def learn(self) -> None:
        self._start("Learning from the reviewed photos", self._learn)

    def look_again(self) -> None:
        """Have the model that was last learned look at every photo."""
        if self._learned is None:
            raise InputError("Nothing has been learned yet.")
        self._start("Looking at the photos again", self._look_again)

    def place_photos(self) -> None:
        """Fit the photos together again and measure them, as soon as nothing else is being done."""
        with self._turn:
            self._places_are_due = True
            if self._doing is None:
                self._begin("Fitting the photos together", self._place_photos)

    def finish(self) -> None:
        """Stop what can be stopped, and wait for the rest."""
        self._stopping.set()
        while self._thread and self._thread.is_alive():
            self._thread.join()

    def _start(self, doing: str, work: Callable[[], Json]) -> None:
        with self._turn:
            if self._doing:
                raise InputError(f"{self._doing}. Wait until that is done.")
            self._begin(doing, work)

    def _begin(self, doing: str, work: Callable[[], Json]) -> None:
        self._doing = doing
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], Json]) -> None:
        try:
            outcome = work()
        except (InputError, OSError) as error:
            outcome = {"error": str(error)}
        except Exception:  # a fault of ours: the page must not wait for ever, and the terminal gets the cause
            outcome = {"error": "That failed. The terminal says why."}
            raise
        finally:
            with self._turn:
                if outcome:
                    self._outcome = outcome | {"number": self._outcome["number"] + 1}
                self._doing = None
                if self._places_are_due and not self._stopping.is_set():
                    self._begin("Fitting the photos together", self._place_photos)

    def _export(self) -> Json:
        self.exports_are_due = False  # first, so that an edit that is made meanwhile counts
        try:
            write_exports(self._survey)
        except BaseException:
            self.exports_are_due = True
            raise
        self._overview.outdate()  # new defects now have numbers
        return {"said": "The report and the tables are up to date."}

    def _place_photos(self) -> Json:
        self._places_are_due = False
        measured_states(self._survey, {})
        self._overview.outdate()
        return {}

    def _learn(self) -> Json:
        folder = self._survey.folder
        # A new name each time, because the survey may be using the last one.
        out = next(path for n in count(1) if not (path := folder / f"learned-{n}.onnx").exists())
        learning = learn(folder, out=out, model=model_with_features(self._survey))
        self._learned, table = out, learning.table()
        return {"learned": {"file": str(out), "remarks": learning.remarks, **vars(table)}}

    def _look_again(self) -> Json:
        survey, failures = self._survey, []
        with survey.database.transaction():
            jobs = plan_work(survey, choose_model(survey, self._learned, "auto", usable_cores())).jobs
        with open_executor(1, None) as (executor, ahead):
            for done in range(0, len(jobs), _PHOTOS_AT_ONCE):
                if self._stopping.is_set():
                    log.warning(
                        "The new model has not seen all photos. `damage-inst inspect` goes on from here."
                    )
                    break
                self._doing = f"Looking at the photos again: {done} of {len(jobs)}"
                some = jobs[done : done + _PHOTOS_AT_ONCE]
                failures += [message for _, message in run_jobs(survey, Plan(some), executor, ahead)]
                self._overview.outdate(photo.id for photo, _ in some)
                self.exports_are_due = True
        if failures:
            return {"error": f"{len(failures)} of the photos failed, such as {failures[0]}"}
        return {"said": "The new model has looked at every photo. Your decisions stand."}
