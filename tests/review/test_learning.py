import onnx
import pytest
from helpers import block, command, grain, save, write_coco
from review.walls import DARK, PAINTED, RUSTY

import damage_inst
from damage_inst.core.classes import CRACK, IGNORED, class_named
from damage_inst.core.outline import Outline
from damage_inst.survey.edits import MaskOut, Review
from damage_inst.survey.folder import open_survey

RUST = class_named("rust")


def site_photo(seed, zoom=1):
    """A crack on bare concrete, a dark joint in blue paint that the model takes for one, and a rust stain."""
    pixels, shift = grain(192 * zoom, 160 * zoom, seed), seed % 5 * 3
    crack = block(10 * zoom, (20 + shift) * zoom, 80 * zoom, 3)  # at any zoom, too thin for a reduced view
    rust = block((112 + shift) * zoom, 16 * zoom, 64 * zoom, 64 * zoom, RUST)
    pixels[96 * zoom :] = PAINTED
    pixels[crack.box.slices()] = pixels[crack.moved(0, 100 * zoom).box.slices()] = DARK
    pixels[rust.box.slices()] = RUSTY
    return pixels, [crack, rust]


def dataset(folder, seeds, classes=(CRACK, RUST), zoom=1):
    photos = {}
    for seed in seeds:
        pixels, defects = site_photo(seed, zoom)
        photos[save(folder / f"{seed}.bmp", pixels)] = [each for each in defects if each.cls in classes]
    return write_coco(folder / "labels.json", photos, list(classes))


def found(model, zoom=1):
    defects = damage_inst.load_model(model)(site_photo(99, zoom)[0])
    return sorted(each.cls.name for each in defects)


def test_it_adds_a_class_and_drops_a_false_alarm_and_says_so_truly(tmp_path, model):
    learning = damage_inst.learn(dataset(tmp_path / "a", range(10)), out=tmp_path / "m.onnx", model=model)
    assert (found(model), found(learning.path)) == (["crack", "crack"], ["crack", "rust"])
    assert (learning.before["crack"].false_alarms, learning.after["crack"].false_alarms) == (10, 0)
    assert (learning.held_out, learning.remarks) == (10, [])
    scores = damage_inst.evaluate(dataset(tmp_path / "b", range(10, 15)), model=learning.path)["classes"]
    assert scores["rust"]["iou"] > 0.8
    assert learning.after["rust"].pixels.iou == pytest.approx(scores["rust"]["iou"], abs=0.05)


def test_the_head_also_verifies_what_is_proposed_at_full_resolution(tmp_path, model):
    learned = damage_inst.learn(
        dataset(tmp_path, range(3), zoom=10), out=tmp_path / "m.onnx", model=model
    ).path
    assert (found(model, 10), found(learned, 10)) == (["crack", "crack"], ["crack", "rust"])


def test_what_it_reports_comes_from_photos_that_it_did_not_see(tmp_path, model):
    photos = {}
    for seed in range(2):  # they contradict each other, so neither says anything true of the other
        pixels = grain(128, 64, seed)
        pixels[:, :64], pixels[:, 64:] = (RUSTY, PAINTED) if seed else (PAINTED, RUSTY)
        photos[save(tmp_path / f"{seed}.png", pixels)] = [block(0, 0, 64, 64, RUST)]
    learning = damage_inst.learn(
        write_coco(tmp_path / "l.json", photos), out=tmp_path / "m.onnx", model=model
    )
    assert learning.after["rust"].pixels.iou < 0.1
    assert "Too few photos show rust" in learning.remarks[0]


def test_a_dataset_says_nothing_of_a_class_that_it_does_not_label(tmp_path, model):
    sets = dataset(tmp_path / "a", range(3), [RUST]), dataset(tmp_path / "b", range(3, 15), [CRACK])
    assert found(damage_inst.learn(*sets, out=tmp_path / "m.onnx", model=model).path) == ["crack", "rust"]


def test_learning_again_gives_one_valid_file_and_no_other_model_is_overwritten(tmp_path, model):
    labels, out = dataset(tmp_path, [1]), tmp_path / "m.onnx"
    first = command("learn", labels, "--out", out, "--model", model)
    assert (first.returncode, "too few to hold any out" in first.stdout) == (0, True)
    written = out.read_bytes()
    damage_inst.learn(labels, out=out, model=out)
    assert out.read_bytes() == written
    onnx.checker.check_model(onnx.load(out))
    with pytest.raises(damage_inst.InputError, match="did not write"):
        damage_inst.learn(labels, out=model, model=model)


def test_convert_gives_the_reviewed_photos_with_masked_regions_ignored(results, tmp_path):
    with pytest.raises(damage_inst.InputError, match="no reviewed photo"):
        damage_inst.convert(results, out=tmp_path / "set.json")
    with open_survey(results) as survey:
        photo = survey.photos()[1]
        region = Outline.of(block(0, 60, 400, 50, IGNORED), photo.file.size)
        survey.apply(MaskOut(photo=photo.id, outline=region), Review(photo=photo.id, classes=("crack",)))
    damage_inst.convert(results, out=tmp_path / "set.json")
    [entry] = damage_inst.load_dataset(tmp_path / "set.json").entries
    assert [[each.area for each in side] for side in (entry.drawn(), entry.ignored())] == [[800], [20_000]]
