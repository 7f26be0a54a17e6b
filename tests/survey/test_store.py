"""The `Survey` object, as the review app and scripts use it."""

import csv
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from helpers import block, command, grain, rows, save
from survey.toys import FAINT, ids, mark

from damage_inst import InputError, inspect
from damage_inst.core.outline import Outline
from damage_inst.measure.scale import Scale
from damage_inst.survey import database, photo_job
from damage_inst.survey.edits import (
    ChangeClass,
    Confirm,
    Draw,
    Note,
    Redraw,
    Reject,
    Review,
    SetElement,
    SetScale,
)
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.survey.reviewed import reviewed_dataset


def box(x, y, width, height):
    return Outline.of(block(x, y, width, height), (160, 128))


def register(out):
    with (out / "register.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def survey(out):
    with open_survey(out) as survey:
        yield survey


def test_each_edit_shows_in_the_exports_and_can_be_undone_by_itself(survey, out):
    before, photo = rows(out), survey.photos()[0].id
    crack, spall, bar = ids(out, "pier1/a.png")
    began = datetime.now(UTC)
    logged = survey.apply(
        Reject(finding=crack),
        Redraw(finding=spall, outline=box(20, 40, 10, 10)),
        ChangeClass(finding=spall, cls="Efflo"),
        Confirm(finding=bar),
        Note(finding=bar, text="=rusty"),
        Draw(photo=photo, cls="Rust stain", outline=box(120, 100, 5, 4)),
        SetScale(photo=photo, scale=Scale.uniform(2, "a ruler").to_json()),
        SetElement(photo=photo, element="Cap"),
    )
    assert all(began <= each.time <= datetime.now(UTC) for each in survey.history())
    write_exports(survey)
    now = [(r["class"], r["status"], r["area_mm2"]) for r in rows(out) if r["element"] == "Cap"]
    assert now == [
        ("efflorescence", "edited", "400.0"),
        ("rebar", "confirmed", "1200.0"),
        ("rust_stain", "drawn", "80.0"),
    ]
    assert register(out)[1]["note"] == "'=rusty"

    [undoing] = survey.undo(logged[1].number)
    assert (survey.finding(spall).cls.name, survey.finding(spall).outline.area) == ("efflorescence", 720)
    survey.undo(undoing.number)
    assert survey.finding(spall).outline.area == 100
    survey.undo(*(each.number for each in logged))
    write_exports(survey)
    assert rows(out) == before


def test_only_the_edited_outline_is_measured_again(survey, out, monkeypatch):
    photo, (crack, *_) = survey.photos()[0], ids(out)
    survey.apply(Redraw(finding=crack, outline=box(10, 10, 40, 4)))
    assert survey.finding(crack).measurement is None
    measured, real = [], photo_job.measure_defect
    monkeypatch.setattr(
        photo_job, "measure_defect", lambda d, *rest: measured.append(d.area) or real(d, *rest)
    )
    state = survey.measure(photo.id, photo.file.pixels())
    assert measured == [160] and state.finding(crack).measurement.fields["area_px"] == 160


@pytest.mark.parametrize(
    "bad",
    [
        Reject(finding="D0000000000"),
        Draw(photo=99, cls="crack", outline=box(1, 1, 2, 2)),
        Draw(photo=1, cls=" ", outline=box(1, 1, 2, 2)),
        Draw(photo=1, cls="crack", outline=Outline.of(block(1, 1, 2, 2), (50, 50))),
        Draw(photo=1, cls="crack", outline=box(1, 1, 2, 2).model_copy(update={"counts": "?"})),
    ],
)
def test_a_bad_edit_is_refused_with_those_beside_it(survey, out, bad):
    with pytest.raises(InputError):
        survey.apply(Reject(finding=ids(out)[0]), bad)
    assert survey.history() == []


def test_threads_share_a_survey(survey, out):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: survey.apply(Reject(finding=each)), ids(out)))
    assert write_exports(survey).register == []


def test_a_second_writer_is_refused_and_a_reader_is_not(survey, site, out):
    done = command("inspect", site, "--out", out, "--mm-per-px", 2)
    assert done.returncode == 2 and "another damage-inst is working" in done.stderr
    with open_survey(out, write=False) as reader:
        assert reader.settings.mm_per_px is None and len(reader.photos()) == 3


def test_a_number_is_never_given_to_other_damage(survey, out):
    assert [row["defect"] for row in rows(out)] == ["C1", "S1", "R1", "C2", "S2", "R2", "C3", "S3", "R3"]
    [rejection] = survey.apply(Reject(finding=ids(out, cls="crack")[-1]))
    survey.apply(Draw(photo=1, cls="crack", outline=box(100, 100, 30, 3)))
    write_exports(survey)
    assert [row["defect"] for row in register(out) if row["class"] == "crack"] == ["C1", "C4", "C2"]
    survey.undo(rejection.number)
    write_exports(survey)
    assert [row["defect"] for row in register(out) if row["class"] == "crack"] == ["C1", "C4", "C2", "C3"]


def test_a_doubtful_finding_is_in_no_export_until_it_is_confirmed(site, models, tmp_path, monkeypatch):
    monkeypatch.setattr(photo_job, "_detect", lambda *_: [(block(5, 5, 40, 3, score=0.2), True)])
    assert inspect(site, out=tmp_path / "out", model=models[0]).defects.total() == 0
    with open_survey(tmp_path / "out") as survey:
        [finding] = survey.state(1).findings
        survey.apply(Review(photo=1, classes=("crack",)))
        assert write_exports(survey).register == []
        survey.apply(Confirm(finding=finding.id))
        write_exports(survey)
    assert ids(tmp_path / "out") == [finding.id]


def test_reviewed_photos_are_a_dataset_that_a_new_model_leaves_alone(out, models):
    with pytest.raises(InputError, match="no reviewed photo"):
        reviewed_dataset(out)
    with open_survey(out) as survey:
        survey.apply(Reject(finding=ids(out, "pier1/b.png", "crack")[0]))
        survey.apply(Review(photo=1, classes=("crack", "spall")), Review(photo=2, classes=("crack",)))
    inspect(out=out, model=models[2])
    dataset = reviewed_dataset(out)
    assert [cls.name for cls in dataset.classes] == ["crack"]
    assert [[defect.area for defect in entry.drawn()] for entry in dataset.entries] == [[360], []]
    assert len(reviewed_dataset(out, "crack,spalling").entries) == 1
    with open_survey(out, write=False) as survey:
        assert [each.doubtful for each in survey.state(2).findings if not each.rejected] == [
            True,
            False,
            False,
        ]


@pytest.fixture
def broken_crack(tmp_path):
    """One crack, which the first model sees as a short piece and a long one, and the last sees whole."""
    pixels = grain(160, 128)
    mark(pixels, "crack", 10, 20, 140, 4, FAINT)
    mark(pixels, "crack", 10, 20, 20, 4)
    mark(pixels, "crack", 120, 20, 30, 4)
    return save(tmp_path / "photo.png", pixels)


def test_a_rejection_holds_for_the_pieces_that_a_new_model_cuts_it_into(broken_crack, models, tmp_path):
    out = tmp_path / "out"
    inspect(broken_crack, out=out, model=models[2])
    inspect(out=out, reject=ids(out), model=models[0])
    assert ids(out) == []


def test_a_larger_finding_neither_doubles_a_confirmed_piece_nor_falls_with_a_rejected_one(
    broken_crack, models, tmp_path
):
    out = tmp_path / "out"
    inspect(broken_crack, out=out, model=models[0])
    long, short = ids(out)
    with open_survey(out) as survey:
        survey.apply(Confirm(finding=long), Reject(finding=short))
    inspect(out=out, model=models[2])
    assert [row["status"] for row in rows(out)] == ["unreviewed", "confirmed"]
    assert sum(float(row["extent_px"]) for row in rows(out)) == pytest.approx(140, abs=5)


def test_the_exports_can_all_be_deleted(out):
    inspect(out=out, dxf=True, labelme=True)
    before = {
        path: path.read_bytes() for path in out.rglob("*.*") if path.name != "survey.db" and path.is_file()
    }
    for path in before:
        path.unlink()
    inspect(out=out)
    assert all(path.is_file() for path in before)
    assert all(
        path.read_bytes() == data for path, data in before.items() if path.suffix not in (".xlsx", ".dxf")
    )


def test_a_migration_runs_once_and_a_newer_file_is_refused(out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "CREATE TABLE more (x)"])
        for write in (False, True):
            with open_survey(out, write=write) as survey:
                assert survey.database.run("SELECT * FROM more") == []
    with pytest.raises(InputError, match="newer damage-inst"):
        open_survey(out)


def test_an_unknown_field_or_a_damaged_file_is_named(out):
    inspect(out=out, reject=ids(out)[0])
    with closing(sqlite3.connect(out / "survey.db")) as connection, connection:
        connection.execute("UPDATE edits SET body = json_set(body, '$.signed_by', 'someone')")
    with pytest.raises(InputError, match=r"survey\.db: signed_by"):
        inspect(out=out)
    (out / "survey.db").write_bytes(b"not a database at all" * 10)
    with pytest.raises(InputError, match="is damaged"):
        inspect(out=out)
