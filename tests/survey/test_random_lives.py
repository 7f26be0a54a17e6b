"""A survey through random runs, edits, moves, model changes and kills, against a plain list of decisions."""

import itertools
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from helpers import block, rows
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from survey.toys import edit_labelme, toy_photo

from damage_inst import inspect
from damage_inst.core.outline import Outline
from damage_inst.survey.corrections import label_copies
from damage_inst.survey.database import Database
from damage_inst.survey.edits import Confirm, Draw, Redraw, Reject
from damage_inst.survey.folder import open_survey

picks = st.integers(0, 1000)


class Killed(BaseException):
    pass


def pick(items, number):
    return list(items)[number % len(items)]


class Life(RuleBasedStateMachine):
    def __init__(self, models):
        super().__init__()
        self.models, self.folder, self.count = models, Path(tempfile.mkdtemp()), itertools.count(1)
        self.site, self.out = self.folder / "site", self.folder / "out"
        self.names = {1: "m/a.png", 2: "m/b.png"}  # by the photo's id
        self.decided = {}  # finding: its photo, the number of its edit, and its status and area or None
        self.in_labelme = {}  # area: the photo that a void of that area was drawn on
        self.edits = 0
        for photo, name in self.names.items():
            toy_photo(self.site / name, photo)
        inspect(self.site, out=self.out, model=models[0], labelme=True)

    def teardown(self):
        try:
            self.run(None)
        finally:
            shutil.rmtree(self.folder)

    @rule(options=st.sampled_from([None, {"mm_per_px": 0.5}, {"forget": "mm_per_px"}]))
    def run(self, options):
        assert inspect(self.site, out=self.out, **options or {}).failures == []
        listed = {row["id"]: row for row in rows(self.out)}
        assert len(listed) == len({row["defect"] for row in listed.values()}) == len(rows(self.out))
        for finding, (photo, _, expected) in self.decided.items():
            if expected is None:
                assert finding not in listed
            else:
                row = listed[finding]
                assert (row["photo"], row["status"], int(row["area_px"])) == (self.names[photo], *expected)
        voids = [(int(row["area_px"]), row["photo"]) for row in listed.values() if row["class"] == "void"]
        assert sorted(voids) == sorted((area, self.names[photo]) for area, photo in self.in_labelme.items())
        with open_survey(self.out, write=False) as survey:
            for photo in survey.photos():  # no damage is there twice, rejected or not
                places = [
                    (f.cls, f.outline.box.y0 > 100) for f in survey.state(photo.id).findings if f.proposal
                ]
                assert len(places) == len(set(places))
            assert (
                sum(not each.origin and each.edit.kind != "undo" for each in survey.history()) == self.edits
            )

    @rule(model=picks)
    def change_model(self, model):
        self.run({"model": pick(self.models, model)})

    @rule(model=picks, statements=st.integers(1, 260))
    def get_killed(self, model, statements):
        """Stop at any statement, and let nothing more reach the file, not even a rollback."""
        real, left = Database.run, itertools.count(statements, -1)

        def run_until_killed(*arguments):
            if next(left) <= 0:
                raise Killed
            return real(*arguments)

        with patch.object(Database, "run", run_until_killed), suppress(Killed):
            inspect(self.site, out=self.out, model=pick(self.models, model))

    @rule(photo=picks, finding=picks, kind=st.sampled_from(["reject", "confirm", "redraw", "draw"]))
    def edit(self, photo, finding, kind):
        photo = pick(self.names, photo)
        with open_survey(self.out) as survey:
            findings = [f for f in survey.state(photo).findings if f.proposal and f.id not in self.decided]
            if kind == "draw" or not findings:
                outline = Outline.of(block(130, 5, 3, next(self.count)), (160, 128))
                [logged] = survey.apply(Draw(photo=photo, cls="efflorescence", outline=outline))
                expected = "drawn", outline.area
            else:
                chosen = pick(findings, finding)
                wider = Outline.of(chosen.defect().widened(2), (160, 128))
                edit, expected = {
                    "reject": (Reject(finding=chosen.id), None),
                    "confirm": (Confirm(finding=chosen.id), ("confirmed", chosen.outline.area)),
                    "redraw": (Redraw(finding=chosen.id, outline=wider), ("edited", wider.area)),
                }[kind]
                [logged] = survey.apply(edit)
        self.decided[logged.edit.finding] = photo, logged.number, expected
        self.edits += 1

    @precondition(lambda self: self.decided)
    @rule(finding=picks)
    def undo(self, finding):
        _, number, _ = self.decided.pop(pick(self.decided, finding))
        with open_survey(self.out) as survey:
            survey.undo(number)

    @rule(photo=picks)
    def draw_in_labelme(self, photo):
        photo, step = pick(self.names, photo), next(self.count)
        with open_survey(self.out, write=False) as survey:
            copy = label_copies(survey, "labelme").get(photo)
        if copy and (self.out / copy.file).is_file():
            x = 8 * len(self.in_labelme)
            edit_labelme(self.out / copy.file, add=[("void", [x, 70], [x + 1, 70 + step])])
            self.in_labelme[2 * (step + 1)] = photo

    @rule(what=st.sampled_from(["results", "photos", "one photo", "a copy"]), photo=picks)
    def move(self, what, photo):
        step, photo = next(self.count), pick(self.names, photo)
        if what == "results":
            (self.folder / str(step)).mkdir()
            self.out = self.out.rename(self.folder / str(step) / "out")
        elif what == "photos":
            self.site = self.site.rename(self.folder / f"site {step}")
        elif what == "one photo":
            old, self.names[photo] = self.names[photo], f"m/{step}.png"
            (self.site / old).rename(self.site / self.names[photo])
        else:
            (self.site / f"copy {step}").mkdir()
            shutil.copy2(self.site / self.names[photo], self.site / f"copy {step}")


def test_no_decision_is_lost_or_doubled(models):
    run_state_machine_as_test(lambda: Life(models), settings=settings(max_examples=8, stateful_step_count=16))
