"""Sets as they are published: their own class names, their folders and their split."""

import json

import numpy as np
import pytest
import yaml
from helpers import areas, block, grain, save, write_coco
from PIL import Image

import damage_inst
from damage_inst import InputError, load_dataset
from damage_inst.core.classes import REBAR

BOTH = [("crack", 120), ("spalling", 100)]
VOC_COLOURS = [(0, 0, 0), (128, 0, 0), (0, 128, 0)]
CVAT_COLOURS = [(0, 0, 0), (250, 50, 83), (51, 221, 255)]
POLYGON = " .25 .25 .5 .25 .5 .5 .25 .5\n"  # 192 pixels of a 64×48 photo


def values(crack=1, spall=2, other=0):
    mask = np.zeros((48, 64), np.uint8)
    mask[2:5, 5:45], mask[20:30, 20:30], mask[40:45, 50:60] = crack, spall, other
    return mask


def text(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents), encoding="utf-8-sig")


def indexed(path, mask, colours):
    image = Image.fromarray(mask).convert("P")
    image.putpalette([part for colour in [*colours, *[(9, 9, 9)] * 256][:256] for part in colour])
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def parts(root, source="set", **options):
    """The entries of each file that converting `root/source` writes, by the file's stem."""
    result = damage_inst.convert(root / source, out=root / "o.json", **options)
    assert not result.failures
    return {path.stem: load_dataset(path).entries for path in result.outputs}


def names(root, *arguments, **options):
    return {stem: [e.path.stem for e in each] for stem, each in parts(root, *arguments, **options).items()}


def only(root, **options):
    save(root / "set/images/a.jpg", grain())
    [[entry]] = parts(root, **options).values()
    return entry


VALUE_LEGENDS = {
    "class_names.txt": "_background_\r\nspalling\r\ncrack\r\n",
    "labels.txt": "__ignore__\n_background_\nspalling\ncrack\n",
    "classes.txt": "spalling\ncrack\n",  # the value 2 shows that it counts from 1
    "label_map.txt": "2: crack\n0: concrete\n1: spalling\n",
    "masks/_classes.csv": "Pixel Value, Class\n0, background\n1, spalling\n2, crack\n",
    "classes.csv": "Name;Remarks;ID\nbackground;;0\ncrack;all, even fine;2.0\nspalling;;1\n",
    "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\nspall:9,8,7::\ncrack:7,8,9::\n",
    "bridges.yml": "names:\n  0: background\n  1: spalling\n  2: crack\n",
    "id2label.json": {"0": "unlabeled", "1": "spalling", "2": "crack"},
    "classes.json": {"crack": 2, "spalling": 1},
}


@pytest.mark.parametrize("legend", VALUE_LEGENDS)
@pytest.mark.parametrize("given", ["", "crack,spalling"])
def test_values_get_the_classes_that_the_set_states(tmp_path, legend, given):
    text(tmp_path / "set" / legend, VALUE_LEGENDS[legend])
    indexed(tmp_path / "set/masks/a.png", values(crack=2, spall=1, other=255), VOC_COLOURS)
    entry = only(tmp_path, classes=given)
    assert (areas(entry.drawn()), [region.area for region in entry.ignored()]) == (BOTH, [50])


COLOUR_LEGENDS = {
    "labelmap.txt": "background:0,0,0::\nspalling:51,221,255::\ncrack:250,50,83::\n",
    "label_colors.txt": "250 50 83 crack\n51 221 255 spalling\n",
    "class_dict.csv": "name,r,g,b\nspalling,51,221,255\ncrack,250,50,83\n",
    "meta.json": {
        "classes": [{"title": "spalling", "color": "#33DDFF"}, {"title": "crack", "color": "#FA3253"}]
    },
    "isat.yaml": "label:\n- {name: spalling, color: '#33ddff'}\n- {name: crack, color: '#fa3253'}\n",
}


@pytest.mark.parametrize("legend", COLOUR_LEGENDS)
@pytest.mark.parametrize("form", ["png", "indexed", "jpg"])
def test_colours_get_the_classes_that_the_set_states(tmp_path, legend, form):
    text(tmp_path / "set" / legend, COLOUR_LEGENDS[legend])
    if form == "indexed":
        indexed(tmp_path / "set/masks/a.png", values(), CVAT_COLOURS)
    else:
        save(tmp_path / f"set/masks/a.{form}", np.uint8(CVAT_COLOURS)[values()], quality=95, subsampling=0)
    assert areas(only(tmp_path).drawn()) == BOTH


@pytest.mark.parametrize("given", ["crack,spalling", "spalling,crack", "#ff0000=crack,#800080=spalling"])
def test_colours_have_no_order(tmp_path, given):
    save(tmp_path / "set/masks/a.png", np.uint8([(0, 0, 0), (255, 0, 0), (128, 0, 128)])[values()])
    assert areas(only(tmp_path, classes=given).drawn()) == BOTH


@pytest.mark.parametrize("colours", [CVAT_COLOURS, VOC_COLOURS, [(0, 0, 0), (255, 0, 0), (0, 255, 0)]])
def test_colours_that_nothing_names_are_refused(tmp_path, colours):
    save(tmp_path / "set/masks/a.png", np.uint8(colours)[values()])
    with pytest.raises(InputError, match="palette"):
        only(tmp_path, classes="crack,spalling")


@pytest.mark.parametrize("colours", [VOC_COLOURS, [(0, 0, 0), (1, 1, 1), (240, 10, 10)]])
def test_a_strangers_index_colours_are_not_taken_for_our_paint(tmp_path, colours):
    indexed(tmp_path / "set/masks/a.png", values(crack=0), colours)
    with pytest.raises(InputError, match="nothing says which class its index 2"):
        only(tmp_path)
    assert areas(only(tmp_path, classes="2=spalling").drawn()) == [("spalling", 100)]


def test_indexes_that_a_png_shrinker_dealt_out_are_not_labels(tmp_path):
    indexed(tmp_path / "set/masks/a.png", 1 - values(spall=0), [(255, 255, 255), (0, 0, 0)])
    assert areas(only(tmp_path, classes="crack").drawn()) == [("crack", 120)]


def test_a_list_without_background_that_could_count_either_way_is_refused(tmp_path):
    text(tmp_path / "set/classes.txt", "crack\nspalling\n")
    save(tmp_path / "set/masks/a.png", values(spall=0))
    with pytest.raises(InputError, match="--classes 1=crack,2=spalling"):
        only(tmp_path)
    assert areas(only(tmp_path, classes="1=crack,2=spalling").drawn()) == [("crack", 120)]


def test_white_is_the_one_class_of_binary_masks_and_not_ignored(tmp_path):
    text(tmp_path / "set/classes.txt", "background\ncrack\n")
    save(tmp_path / "set/masks/a.png", values(255, 0))
    assert areas(only(tmp_path).drawn()) == [("crack", 120)]
    text(tmp_path / "set/classes.txt", "background\ncrack\nspalling\n")
    with pytest.raises(InputError, match=r"value 255 .* has no class"):
        only(tmp_path)


@pytest.mark.parametrize(
    "given", ["crack,spalling", "background,crack,spalling", "1=crack,2=spall,255=ignore"]
)
def test_255_beside_indexes_is_ignored(tmp_path, given):
    save(tmp_path / "set/masks/a.png", values(other=255))
    entry = only(tmp_path, classes=given)
    assert (areas(entry.drawn()), len(entry.ignored())) == (BOTH, 1)


def test_two_legends_that_disagree_are_refused(tmp_path):
    text(tmp_path / "set/classes.txt", "crack\nspalling\n")
    text(tmp_path / "set/old.yaml", "names: [spalling, crack]")
    text(tmp_path / "set/labels/a.txt", "1" + POLYGON)
    with pytest.raises(InputError, match="different names"):
        only(tmp_path)
    assert areas(only(tmp_path, classes="1=rebar").drawn()) == [("rebar", 192)]


@pytest.mark.parametrize(
    ("legend", "contents", "given"),
    [
        ("classes.txt", "crack\nspalling\n", ""),
        ("labels/classes.txt", "crack\nspalling\n", ""),
        ("obj.names", "crack\nspalling\n", ""),
        ("crack-seg.yaml", "names:\n  0: crack\n  1: spalling\n", ""),
        ("notes.json", {"categories": [{"id": 1, "name": "spalling"}], "info": {"year": 2024}}, ""),
        ("data.yaml", "names: [a, b]", "1=spalling"),
        ("README.txt", "Our photos.", "1=spalling"),
        ("README.txt", "Our photos.", "crack,spalling"),
    ],
)
def test_yolo_ids_get_their_names(tmp_path, legend, contents, given):
    text(tmp_path / "set" / legend, contents)
    text(tmp_path / "set/labels/a.txt", "1" + POLYGON)
    assert areas(only(tmp_path, classes=given).drawn()) == [("spalling", 192)]


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{part}/images/{n}.jpg", "{part}/masks/{n}.jpg"),
        ("images/{part}/{n}.png", "annotations/{part}/{n}.png"),
        ("img_dir/{part}2017/{n}.png", "ann_dir/{part}2017/{n}.png"),
        ("{part}_img/{n}.jpg", "{part}_lab/{n}.png"),  # DeepCrack
        ("{part}crop/{n}.jpg", "{part}crop/{n}.png"),  # Crack500
        ("{part}/{n}.png", "{part}/{n}_lab.png"),  # S2DS
        ("{part}/rgb/{n}.jpg", "{part}/BW/{n}.jpg"),
        ("{part}/{n}_jpg.rf.0a{n}.jpg", "{part}/{n}_jpg.rf.0a{n}_mask.png"),
        ("{part}/{n}_json/img.png", "{part}/{n}_json/label.png"),  # labelme_json_to_dataset
    ],
)
def test_a_root_converts_and_keeps_its_split(tmp_path, photo, mask):
    for width, part in enumerate(("train", "val", "test"), start=1):
        for n in range(2):  # the same names in every part
            save(tmp_path / "set" / photo.format(part=part, n=n), grain())
            pixels = np.zeros((48, 64), np.uint8)
            pixels[8:16, : 8 * (width + 3 * n)] = 255
            save(tmp_path / "set" / mask.format(part=part, n=n), pixels)
    found = {
        stem: [entry.drawn()[0].area // 64 for entry in entries]
        for stem, entries in parts(tmp_path, classes="crack").items()
    }
    assert found == {"o_train": [1, 4], "o_val": [2, 5], "o_test": [3, 6]}


def test_a_voc_root_is_split_by_its_lists_and_only_its_class_masks_are_read(tmp_path):
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    for name in "abc":
        save(tmp_path / f"set/JPEGImages/{name}.jpg", grain())
        save(tmp_path / f"set/SegmentationClassVisualization/{name}.jpg", grain())
        text(
            tmp_path / f"set/Annotations/{name}.xml",
            f"<annotation><object><name>x</name>{box}</object></annotation>",
        )
        for folder in ("SegmentationClass", "SegmentationObject"):
            indexed(tmp_path / f"set/{folder}/{name}.png", values(), VOC_COLOURS)
    text(tmp_path / "set/class_names.txt", "_background_\ncrack\nspalling")
    for name, listed in {"train": "a\nc", "val": "b", "trainval": "a\nb\nc"}.items():
        text(tmp_path / f"set/ImageSets/Segmentation/{name}.txt", listed)
    assert names(tmp_path) == {"o_train": ["a", "c"], "o_val": ["b"]}
    with pytest.raises(InputError, match="boxes, but no outlines"):
        parts(tmp_path, "set/Annotations", images=tmp_path / "set/JPEGImages")


def yolo_set(root, folders):
    for folder, stems in folders.items():
        for stem in stems:
            save(root / f"set/{folder}/images/{stem}.jpg", grain(seed=ord(stem)))
            text(root / f"set/{folder}/labels/{stem}.txt", "0" + POLYGON)


def test_the_yaml_file_says_which_folder_is_which_part(tmp_path):
    yolo_set(tmp_path, {"north": "ab", "south": "c"})
    text(tmp_path / "set/walls.yaml", "train: ../north/images\nval: [south/images]\nnames: [crack]")
    assert names(tmp_path, "set/walls.yaml") == names(tmp_path) == {"o_train": ["a", "b"], "o_val": ["c"]}
    assert names(tmp_path, split="none") == {"o": ["a", "b", "c"]}


def test_a_new_split_leaves_the_published_test_set_alone(tmp_path):
    yolo_set(tmp_path, {"train": "abcd", "test": "ef"})
    found = names(tmp_path, classes="crack", split="50,50")
    assert (found["o_test"], sorted(found["o_train"] + found["o_val"])) == (["e", "f"], list("abcd"))


def test_a_folder_of_all_photos_beside_the_parts_adds_no_copies(tmp_path):
    yolo_set(tmp_path, {"train": "a", "test": "b", ".": "abc"})
    assert names(tmp_path, classes="crack") == {"o_train": ["a"], "o_test": ["b"], "o_unsplit": ["c"]}


def test_coco_files_named_for_their_parts_find_their_own_photos(tmp_path):
    for width, part in enumerate(("train", "val"), start=3):
        photo = save(tmp_path / f"set/{part}2017/1.jpg", grain())
        file = write_coco(tmp_path / f"set/{part}2017/x.json", {photo: [block(0, 0, width, 3)]})
        text(tmp_path / f"set/annotations/instances_{part}2017.json", file.read_text())
        file.unlink()
    found = {s: (e.path.parent.name, e.drawn()[0].area) for s, [e] in parts(tmp_path).items()}
    assert found == {"o_train": ("train2017", 9), "o_val": ("val2017", 12)}


def test_masks_beside_their_photos_in_a_folder_that_sounds_like_labels(tmp_path):
    for stem in ("lab/a_jpg", "field/b"):
        save(tmp_path / f"set/{stem}.jpg", grain())
        save(tmp_path / f"set/{stem}_mask.png", values(255, 0))
    assert names(tmp_path, classes="crack") == {"o": ["b", "a_jpg"]}


def test_a_root_with_a_file_for_each_defect(tmp_path):
    save(tmp_path / "set/annotations/a_crack_0.png", values(255, 0))
    save(tmp_path / "set/annotations/a_spalling_1.png", values(0, 255))
    assert areas(only(tmp_path).drawn()) == BOTH


def test_a_folder_for_each_class(tmp_path):
    save(tmp_path / "set/masks/crack/a.png", values(255, 0))
    save(tmp_path / "set/masks/spalling/a.png", values(0, 1))
    assert areas(only(tmp_path).drawn()) == BOTH


@pytest.mark.parametrize("form", ["seg", "mat"])
def test_crackforests_files(tmp_path, form):
    if form == "seg":
        runs = "".join(f"0 {row} 0 4\n1 {row} 5 44\n" for row in (2, 3, 4))
        text(tmp_path / "set/seg/a.seg", f"format ascii cr\nwidth 64\nheight 48\ndata\n{runs}")
    else:
        from scipy.io import savemat

        (tmp_path / "set").mkdir()
        savemat(tmp_path / "set/a.mat", {"groundTruth": {"Segmentation": values(spall=0) + 1}})
    assert areas(only(tmp_path, classes="crack").drawn()) == [("crack", 120)]
    with pytest.raises(InputError, match="--classes"):
        only(tmp_path)


def test_specks_keep_their_pixels_and_are_no_defects(tmp_path):
    mask = values(255, 0)
    mask[8, 5:45:4] = 255
    save(tmp_path / "set/masks/a.png", mask)
    assert areas(only(tmp_path, classes="crack").drawn()) == [("crack", 130)]


def test_a_yolo_set_is_laid_out_as_ultralytics_reads_it(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    photos = [save(tmp_path / f"{n}.png", grain(seed=n)) for n in range(3)]
    photos.append(save(tmp_path / "turned.jpg", grain(48, 64, seed=9), exif=exif))
    source = write_coco(tmp_path / "in.json", {photo: [block(4, 4, 20, 5, REBAR)] for photo in photos})
    damage_inst.convert(source, out=tmp_path / "set", to="yolo", split="50,50")
    description = yaml.safe_load((tmp_path / "set/data.yaml").read_text())
    assert description == {"train": "images/train", "val": "images/val", "names": {0: "rebar"}}
    for photo in (tmp_path / "set/images").glob("*/*"):
        assert (tmp_path / "set/labels" / photo.parent.name / f"{photo.stem}.txt").is_file()
        with Image.open(photo) as image:
            assert image.size == (64, 48)
    back = [[areas(entry.drawn()) for entry in entries] for entries in parts(tmp_path).values()]
    assert back == [[[("rebar", 100)]] * 2] * 2
