"""Having a model look at the photos that need it, and measuring, on any number of workers."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.detection.models import model_file
from damage_inst.io.files import file_digest, write_bytes
from damage_inst.io.parallel import bounded_map
from damage_inst.io.progress import track
from damage_inst.reports.photo_files import PhotoFiles
from damage_inst.survey.exports import preview_path
from damage_inst.survey.model_choice import ModelChoice
from damage_inst.survey.photo_job import Job, Outcome, attempt
from damage_inst.survey.photos import Photo
from damage_inst.survey.settings import NamedModel, Place
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey


@dataclass
class Plan:
    jobs: list[tuple[Photo, Job]] = field(default_factory=list)
    settled: dict[int, PhotoState] = field(default_factory=dict)  # the photos that need no work, by id


def choose_model(survey: Survey, named: Path | str | None, device: str, threads: int) -> ModelChoice | None:
    """The model for this call, which the survey then remembers. None if it has no file any more.

    Args:
        survey: Its own model serves when none is `named`, and failing that, the shipped one.
        named: What the call gives as `model`.
        device: Where it runs.
        threads: How many each process may use.
    """
    settings = survey.settings
    place = settings.model.place if settings.model else None
    if named:
        place = None if named == "shipped" else Place.of(Path(named).resolve(), survey.folder)
    elif place and (named := place.find(survey.folder)) is None:
        return None
    file = model_file(named).resolve()
    choice = ModelChoice(file, file_digest(file), device, settings.tiled, threads)
    if named or settings.model or settings.tiled:
        survey.configure(model=NamedModel(place=place, key=choice.key))
    return choice


def plan_work(survey: Survey, choice: ModelChoice | None) -> Plan:
    """The jobs that would bring each photo of `survey` up to date, with the model from `choose_model`."""
    named, plan = survey.settings.model, Plan()
    for photo in survey.photos():
        if named and photo.model != named.key and survey.records.detections(photo.id, named.key):
            survey.records.show_model(photo.id, named.key)
        state = survey.state(photo.id)
        needs_model = state.photo.model != named.key if named else not state.looked_for
        if needs_model:
            plan.jobs.append((photo, _detecting_job(survey, state, choice)))
        elif not state.is_measured:
            plan.jobs.append((photo, state.measuring_job()))
        else:
            plan.settled[photo.id] = state
    plan.jobs = [
        (photo, replace(job, wants_preview=not preview_path(survey.folder, photo).is_file()))
        for photo, job in plan.jobs
    ]
    if choice and any(job.model for _, job in plan.jobs):
        survey.add_classes(*choice.load().spec.classes)
        survey.records.add_model(choice.describe())
    return plan


def _detecting_job(survey: Survey, state: PhotoState, choice: ModelChoice | None) -> Job:
    if choice is None:
        named = survey.settings.model
        assert named and named.place
        raise InputError(
            f"{named.place.absolute}: this survey's model is gone, and {state.photo.name} needs it. "
            "Give it, or another, as --model."
        )
    # The earlier model's unreviewed findings are about to go, so they need no measures.
    decided = [finding for finding in state.findings if finding.id in state.decisions.findings]
    return replace(replace(state, findings=decided).measuring_job(), model=choice)


def run_jobs(survey: Survey, plan: Plan, executor: Executor, ahead: int) -> Iterator[tuple[Photo, str]]:
    """Store each outcome as it comes, in the plan's order, so that any number of workers gives one survey.

    Args:
        survey: The one that `plan` was made for.
        plan: From `plan_work`.
        executor: Runs the jobs.
        ahead: How many it should have in hand.

    Yields:
        Each photo that failed, with a sentence that says why.
    """
    outcomes = bounded_map(executor, attempt, (job for _, job in plan.jobs), ahead)
    for (photo, job), outcome in track(zip(plan.jobs, outcomes, strict=True), "Inspecting", len(plan.jobs)):
        if isinstance(outcome, InputError):
            yield photo, str(outcome)
        else:
            _store(survey, photo, job, outcome)


def _store(survey: Survey, photo: Photo, job: Job, outcome: Outcome) -> None:
    if outcome.preview:
        write_bytes(preview_path(survey.folder, photo), outcome.preview)
    if outcome.tiles:
        PhotoFiles(survey.folder, photo.key).write_tiles(outcome.tiles)
    with survey.database.transaction():
        if job.model and outcome.detected is not None:
            survey.add_detection(photo.id, job.model.key, outcome.detected)
        survey.records.save_measures(photo.id, outcome.reading, outcome.measurements)
