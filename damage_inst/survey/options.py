"""From the options of a call to the settings that the survey keeps."""

from pathlib import Path

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.errors import InputError, reading
from damage_inst.io.files import bundled, find_bundled
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.survey.settings import RuleChoice, Settings
from damage_inst.survey.store import Survey


def choose_rule(name: Path | str) -> RuleChoice:
    """The built-in rule called `name`, or the user's file of that name."""
    path = find_bundled(name, "rules")
    if path.parent == bundled("rules"):
        choice = RuleChoice(name=path.name)
    else:
        with reading(path):
            choice = RuleChoice(name=path.name, text=path.read_text(encoding="utf-8-sig"))
    choice.load()
    return choice


def forgotten_settings(names: Names, given: set[str]) -> list[str]:
    """The fields of `Settings` that `--forget` `names`. None of them may be `given` in the same call."""
    fields = [name.lstrip("-").replace("-", "_") for name in name_list(names)]
    for field in fields:
        option = field.replace("_", "-")
        if field not in Settings.model_fields:
            choices = ", ".join(name.replace("_", "-") for name in Settings.model_fields)
            raise InputError(f"--forget {option}: choose from {choices}.")
        if field in given:
            raise InputError(f"Give --{option} or --forget {option}, not both.")
    return fields


def forget_settings(survey: Survey, fields: list[str]) -> None:
    """Put these `fields` of the survey's settings back to their defaults."""
    defaults = Settings()
    survey.configure(**{field: getattr(defaults, field) for field in fields})
    if "photo_csv" in fields:
        for photo in survey.photos():
            survey.records.save_photo(photo.id, photo.name, photo.file, PhotoNotes())
