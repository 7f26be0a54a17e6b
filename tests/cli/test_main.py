import os
import subprocess
import sys

import pytest
from helpers import command

from damage_inst.cli import app, main


@pytest.mark.parametrize("name", [each.name or each.callback.__name__ for each in app.registered_commands])
def test_help_lists_the_options_and_no_python_types(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    text = capsys.readouterr().out
    assert "Options:" in text and "<" not in text


def test_help_loads_nothing_heavy():
    script = "import sys, damage_inst.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "typer" in loaded and not {"numpy", "cv2", "PIL", "onnxruntime", "torch"} & set(loaded)


def test_a_missing_option_is_named():
    done = command("inspect", "photos")
    assert done.returncode == 2 and "--out" in done.stderr


def test_a_name_that_the_output_cannot_encode_is_no_crash(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = command("marker", "--out", tmp_path / "교량.pdf", env=environment)
    assert done.returncode == 0 and (tmp_path / "교량.pdf").is_file()
