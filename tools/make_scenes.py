"""Generate the demos' photos: `make_scenes.py survey|painted FOLDER`."""

import sys
from pathlib import Path

from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.io.photos import write_image
from damage_inst.synthetic import make_scene, write_scenes


def write_survey(folder: Path) -> None:
    """Photos as an inspector files them: a folder for each element."""
    kinds = ([CRACK, SPALLING, REBAR], [CRACK], [CRACK, SPALLING])
    for number in range(9):
        element = ("Abutment", "Pier 1", "Pier 2")[number // 3]
        scene = make_scene(number, 1280, 960, kinds[number % 3])
        write_image(folder / element / f"IMG_{number + 1:04}.jpg", scene.pixels, quality=92)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["survey", folder]:
            write_survey(Path(folder))
        case ["painted", folder]:
            write_scenes(Path(folder), 80, width=320, height=240)
        case _:
            sys.exit(__doc__)
