"""The files that a call could not use, as the caller is told of them and as the report names them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from damage_inst.reports.data import Report
from damage_inst.survey.intake import name_from
from damage_inst.survey.photos import Photo
from damage_inst.survey.report import without_folder
from damage_inst.survey.store import Survey


@dataclass
class Failures:
    messages: list[str] = field(default_factory=list)  # with whole paths
    for_report: dict[str, str] = field(default_factory=dict)  # by name, and with no folder of this machine

    def add_files(self, messages: Mapping[Path, str], top: Path) -> None:
        """Note `messages` about pictures and folders under `top`, which the photos are named from."""
        for path, message in messages.items():
            folder = top if path.is_relative_to(top) else path.parent
            self.messages.append(message)
            self.for_report[name_from(folder, path)] = without_folder(message, folder)

    def add_photo(self, photo: Photo, message: str) -> None:
        """Note the `message` about `photo`, which the report then leaves out."""
        self.messages.append(message)
        top = photo.file.path.parents[: len(Path(photo.name).parts)][-1]
        self.for_report[photo.name] = without_folder(message, top)

    def add_labels(self, messages: Mapping[Path, str]) -> None:
        """Note `messages` about labels. They concern whoever makes the report, and not its reader."""
        self.messages += messages.values()

    def keep_others(self, survey: Survey) -> None:
        """Where no folder is searched, what could not become a photo of `survey` last time still can't."""
        photos = {photo.name for photo in survey.photos()}
        self.for_report |= {n: text for n, text in survey.records.not_inspected().items() if n not in photos}
        self.messages += self.for_report.values()

    def all_of(self, report: Report) -> list[str]:
        """The messages, and those of any photo that failed only while `report` was being made."""
        known = set(self.for_report.values())
        return self.messages + [message for message in report.failures if message not in known]
