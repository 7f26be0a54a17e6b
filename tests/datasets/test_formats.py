"""Converting other tools' label files, and writing them."""

import base64
import io
import json
import zlib

import numpy as np
import pytest
from helpers import areas, block, converted, frame, grain, masks, save, write_coco
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import CRACK, IGNORED, REBAR, SPALLING
from damage_inst.core.defect import components, from_mask
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import save_dataset, to_annotation

SQUARE = [10, 10, 30, 10, 30, 20, 10, 20]  # 200 pixels of a 64×48 photo
XS, YS = SQUARE[::2], SQUARE[1::2]


def coco(segmentation):
    return {
        "images": [{"id": 9, "file_name": "C:\\photos\\a.png", "width": 64, "height": 48}],
        "categories": [{"id": 3, "name": "Cracks"}, {"id": 7, "name": "spall"}],
        "annotations": [
            {"id": 1, "image_id": 9, "category_id": 7, "iscrowd": 1, "segmentation": segmentation}
        ],
    }


def labelme(*shapes):
    listed = [{"label": "spalling", "shape_type": kind, "points": points} for kind, points in shapes]
    return {"shapes": listed, "imagePath": "..\\a.png", "imageWidth": 64, "imageHeight": 48}


def label_studio(**value):
    result = {"original_width": 64, "original_height": 48, "value": value}
    return [{"data": {"image": "/data/upload/1/0a1b2c3d-a.png"}, "annotations": [{"result": [result]}]}]


def cvat(shape):
    return f'<annotations><image name="a.png" width="64" height="48">{shape}</image></annotations>'


def brush():
    """Label Studio's bit stream for SQUARE, in repeated runs alone."""
    values = frame([block(10, 10, 20, 10)], 64, 48).ravel().repeat(4) * 255
    starts = np.flatnonzero(np.diff(values, prepend=-1))
    runs = zip(values[starts], np.diff(starts, append=len(values)), strict=True)
    bits = (
        f"{len(values):032b}00111" + "1111" * 4 + "".join(f"100{n - 1:016b}{value:08b}" for value, n in runs)
    )
    return [int(bits[i : i + 8].ljust(8, "0"), 2) for i in range(0, len(bits), 8)]


def png(mask):
    """Black on transparency."""
    file = io.BytesIO()
    Image.fromarray(np.dstack([mask * np.uint8(0), mask * np.uint8(255)])).save(file, "PNG")
    return file.getvalue()


def supervisely(*objects):
    return {
        "size": {"width": 64, "height": 48},
        "objects": [{"classTitle": "spalling", **o} for o in objects],
    }


def vector(points, previous):
    listed = zip(points, previous, strict=True)
    return [{"id": n, "x": x, "y": y, "prevPointId": before} for n, ((x, y), before) in enumerate(listed, 1)]


CORNERS = np.reshape(SQUARE, (4, 2)).tolist()
BITMASK = "data:image/png;base64," + base64.b64encode(png(frame([block(10, 10, 20, 10)], 64, 48))).decode()
BITMAP = {"data": base64.b64encode(zlib.compress(png(np.ones((10, 20), bool)))).decode(), "origin": [10, 10]}
REGION = {
    "shape_attributes": {"name": "polygon", "all_points_x": XS, "all_points_y": YS},
    "region_attributes": {"severity": "high", "what": {"spalling": True}},
}
PERCENT = (np.reshape(SQUARE, (4, 2)) / (0.64, 0.48)).tolist()
FILES = {
    "polygon.json": coco([SQUARE]),
    "runs.json": coco({"size": [48, 64], "counts": [490, *[10, 38] * 19, 10, 1660]}),
    "a.json": labelme(("polygon", [[10, 10], [29, 10], [29, 19], [10, 19]])),
    "rectangle/a.json": labelme(("rectangle", [[29, 19], [10, 10]])),
    "dacl10k/a.json": {
        "imageName": "a.png",
        "shapes": [{"label": "Spalling", "points": [[10, 10], [29, 10], [29, 19], [10, 19]]}],
    },
    "via2.json": {"_via_img_metadata": {"a.png1": {"filename": "a.png", "regions": [REGION]}}},
    "via1.json": {"a.png1": {"filename": "a.png", "regions": {"0": REGION}}},
    "via.csv": "filename,region_shape_attributes,region_attributes\n"
    'a.png,"{""name"":""rect"",""x"":10,""y"":10,'
    '""width"":20,""height"":10}","{""label"":""spall""}"\n',
    "studio.json": label_studio(points=PERCENT, polygonlabels=["Spalling"]),
    "brush.json": label_studio(format="rle", rle=brush(), brushlabels=["Spalling"]),
    "bitmask.json": label_studio(imageDataURL=BITMASK, bitmasklabels=["Spalling"]),
    "vector.json": label_studio(
        vertices=vector(PERCENT, [None, 1, 2, 3]), closed=True, vectorlabels=["spall"]
    ),
    "isat/a.json": {
        "info": {"description": "ISAT", "name": "a.png", "width": 64, "height": 48},
        "objects": [{"category": "spalling", "group": 1, "segmentation": CORNERS}],
    },
    "ann/a.png.json": supervisely({"geometryType": "polygon", "points": {"exterior": CORNERS}}),
    "bitmap/a.png.json": supervisely({"geometryType": "bitmap", "bitmap": BITMAP}),
    "voc/a.xml": "<annotation><object><name>spalling</name><polygon>"
    + "".join(f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in enumerate(CORNERS, 1))
    + "</polygon></object></annotation>",
    "polygon.xml": cvat('<polygon label="spalling" points="10,10;30,10;30,20;10,20"/>'),
    "box.xml": cvat('<box label="spalling" xtl="15" ytl="5" xbr="25" ybr="25" rotation="90"/>'),
    "mask.xml": cvat('<mask label="spalling" rle="0, 200" left="10" top="10" width="20" height="10"/>'),
    "labels/a.txt": "1 " + " ".join(str(value / 100) for point in PERCENT for value in point) + "\r\n\r\n",
}


def text_of(contents):
    return contents if isinstance(contents, str) else json.dumps(contents)


def write(folder, name, contents):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text_of(contents), encoding="utf-8-sig")
    (folder / "data.yaml").write_text("names: [crack, spalling]")
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_square(tmp_path, name):
    [defect] = converted(write(tmp_path, name, FILES[name]), tmp_path)
    assert (defect.cls, defect.box, defect.area) == (SPALLING, (10, 10, 30, 20), 200)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=10)
@given(
    st.floats(0, 1),
    st.integers(0, 12),
    st.sampled_from(["", "null", "-1", "1e99", '"', "[]", "{}", "NaN", "\0", "é", "9999999"]),
)
def test_a_damaged_file_is_converted_or_clearly_refused(tmp_path_factory, name, place, length, junk):
    folder, text = tmp_path_factory.mktemp("case"), text_of(FILES[name])
    start = int(place * len(text))
    try:
        converted(write(folder, name, text[:start] + junk + text[start + length :]), folder)
    except InputError as error:
        assert str(folder) in str(error)
        assert not list(folder.glob("*out*")) and not list(folder.glob(".partial*"))


def places(value):
    """Each (container, key) of a JSON document."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("name", [name for name, contents in FILES.items() if not isinstance(contents, str)])
@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([None, "x", -1, 1e99, True, [], {}, [[]], [None], {"a": 1}]))
def test_a_field_of_the_wrong_type_is_no_crash(tmp_path_factory, name, place, junk):
    folder, document = tmp_path_factory.mktemp("case"), json.loads(json.dumps(FILES[name]))
    fields = list(places(document))
    container, key = fields[place % len(fields)]
    container[key] = junk
    try:
        converted(write(folder, name, document), folder)
    except InputError as error:
        assert str(folder) in str(error)


def with_a_box(name):
    """The file's square, and a box of 100 pixels."""
    contents = json.loads(json.dumps(FILES[name]))
    match name:
        case "polygon.json":
            contents["annotations"].append({"image_id": 9, "category_id": 7, "bbox": [40, 30, 10, 10]})
        case "a.json":
            contents["shapes"] += labelme(("rectangle", [[40, 30], [49, 39]]))["shapes"]
        case "via1.json":
            box = {"name": "rect", "x": 40, "y": 30, "width": 10, "height": 10}
            contents["a.png1"]["regions"]["1"] = {**REGION, "shape_attributes": box}
        case "studio.json":
            [task] = label_studio(x=50, y=50, width=10 / 0.64, height=10 / 0.48, rectanglelabels=["spall"])
            contents[0]["annotations"][0]["result"] += task["annotations"][0]["result"]
        case "ann/a.png.json":
            box = {"geometryType": "rectangle", "points": {"exterior": [[40, 30], [49, 39]]}}
            contents["objects"] += supervisely(box)["objects"]
        case "polygon.xml":
            return contents.replace(
                "</image>", '<box label="spall" xtl="40" ytl="30" xbr="50" ybr="40"/></image>'
            )
        case "labels/a.txt":
            return contents + "1 .8 .8 .1 .1"
    return contents


@pytest.mark.parametrize(
    "name",
    ["polygon.json", "labels/a.txt", "a.json", "via1.json", "studio.json", "ann/a.png.json", "polygon.xml"],
)
def test_boxes_among_outlines_are_counted_and_left_out(tmp_path, name):
    labels = write(tmp_path, name, with_a_box(name))
    assert areas(converted(labels, tmp_path)) == [("spalling", 200)]
    result = damage_inst.convert(labels, images=tmp_path / "images", out=tmp_path / "out.json")
    assert result.notes["boxes without an outline left out"] == 1
    if name not in {"polygon.json", "labels/a.txt"}:
        assert areas(converted(labels, tmp_path, fill_boxes=True)) == [("spalling", 100), ("spalling", 200)]


def squares(*shapes):
    """A LabelMe file with a square for each (label, left and top, side)."""
    listed = [
        {"label": label, "points": [[at, at], [at + side - 1, at], [at + side - 1] * 2, [at, at + side - 1]]}
        for label, at, side in shapes
    ]
    return {**labelme(), "shapes": listed}


def test_background_cuts_holes_and_ignored_regions_are_no_damage(tmp_path):
    shapes = ("__ignore__", 0, 12), ("spalling", 10, 20), ("_background_", 15, 10), ("Background", 0, 48)
    assert areas(converted(write(tmp_path, "a.json", squares(*shapes)), tmp_path)) == [("spalling", 300)]
    dataset = damage_inst.load_dataset(tmp_path / "out.json")
    assert (dataset.classes, [region.area for region in dataset.entries[0].ignored()]) == ([SPALLING], [140])


@pytest.mark.parametrize("to", ["labelme", "masks"])
def test_ignored_regions_survive_a_round_trip(tmp_path, to):
    entry = Entry.of(
        save(tmp_path / "images/a.png", grain()), 64, 48, [block(0, 0, 5, 5), block(9, 9, 4, 4, IGNORED)]
    )
    save_dataset(Dataset([CRACK], [entry]), tmp_path / "in.json")
    damage_inst.convert(tmp_path / "in.json", out=tmp_path / to, to=to)
    assert areas(converted(tmp_path / to, tmp_path)) == [("crack", 25)]
    assert damage_inst.load_dataset(tmp_path / "out.json").entries[0].ignored()[0].box == (9, 9, 13, 13)


def test_a_number_after_a_known_class_is_no_new_class(tmp_path):
    labels = write(
        tmp_path, "a.json", squares(("crack-1", 0, 3), ("Crack3", 5, 4), ("D40", 10, 5), ("leak_2", 20, 6))
    )
    found = converted(labels, tmp_path, rename={"leak": "efflorescence"})
    assert areas(found) == [("crack", 9), ("crack", 16), ("d40", 25), ("efflorescence", 36)]
    assert ("hairline", 9) in areas(converted(labels, tmp_path, rename={"crack-1": "hairline"}))


@pytest.mark.parametrize(
    ("name", "contents", "number"),
    [
        ("c.json", coco([SQUARE]), 7),
        ("labels/a.txt", FILES["labels/a.txt"], 1),
        ("a.json", squares(("3", 0, 9)), 3),
    ],
)
def test_a_numbered_name_means_the_same_in_every_format(tmp_path, name, contents, number):
    [defect] = converted(write(tmp_path, name, contents), tmp_path, classes=f"{number}=rebar")
    assert defect.cls == REBAR


@pytest.mark.parametrize(
    ("old", "advice"), [("leek", "Did you mean leak"), ("water", "They have crack, leak")]
)
def test_a_rename_of_nothing_is_refused(tmp_path, old, advice):
    labels = write(tmp_path, "a.json", squares(("leak", 0, 5), ("crack", 9, 5)))
    with pytest.raises(InputError, match=advice):
        converted(labels, tmp_path, rename={old: "efflorescence"})
    assert not (tmp_path / "out.json").exists()


def test_an_open_vector_is_a_stroke_that_may_fork_and_curve(tmp_path):
    fork = vector([(10, 50), (50, 50), (90, 10), (90, 90)], [None, 1, 2, 2])
    labels = write(tmp_path, "v.json", label_studio(vertices=fork, vectorlabels=["crack"]))
    pixels = frame(converted(labels, tmp_path, line_width=3), 64, 48)
    assert pixels[24, 20] and pixels[5, 57] and pixels[43, 57] and not pixels[24, 57]
    bow = vector([(10, 90), (90, 90)], [None, 1])
    for vertex in bow:
        vertex.update(isBezier=True, **{f"controlPoint{n}": {"x": vertex["x"], "y": 10} for n in (1, 2)})
    labels = write(tmp_path, "v.json", label_studio(vertices=bow, vectorlabels=["crack"]))
    pixels = frame(converted(labels, tmp_path, line_width=3), 64, 48)
    assert pixels[14, 32] and not pixels[43, 32]  # halfway, it is at 90 / 4 + 10 × 3 / 4 percent


def test_a_supervisely_polygon_keeps_its_hole(tmp_path):
    points = {"exterior": CORNERS, "interior": [[[12, 12], [17, 12], [17, 16], [12, 16]]]}
    labels = write(tmp_path, "a.png.json", supervisely({"geometryType": "polygon", "points": points}))
    assert areas(converted(labels, tmp_path)) == [("spalling", 180)]


def test_a_line_strip_is_a_stroke(tmp_path):
    [defect] = converted(
        write(tmp_path, "a.json", labelme(("linestrip", [[5, 5], [5, 40], [50, 40]]))), tmp_path
    )
    assert defect.area == pytest.approx(80 * 5, rel=0.1)


def test_a_sliver_polygon_is_not_erased(tmp_path):
    [defect] = converted(write(tmp_path, "c.json", coco([[5, 5.1, 50, 5.1, 50, 5.2]])), tmp_path)
    assert defect.area >= 45


def test_boxes_alone_are_refused(tmp_path):
    with pytest.raises(InputError, match="no outlines"):
        converted(write(tmp_path, "c.json", coco([])), tmp_path)
    with pytest.raises(InputError, match="YOLO boxes, but no outlines"):
        converted(write(tmp_path, "labels/a.txt", "0 .5 .5 .1 .1"), tmp_path)


def test_labels_follow_the_upright_photo(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    save(tmp_path / "images" / "a.jpg", grain(48, 64), exif=exif)
    assert converted(write(tmp_path, "a.json", FILES["a.json"]), tmp_path)[0].box == (10, 10, 30, 20)
    with pytest.raises(InputError, match="upright"):
        converted(
            write(tmp_path, "a.json", {**FILES["a.json"], "imageWidth": 48, "imageHeight": 64}), tmp_path
        )


def exported(folder, defects, to):
    source = write_coco(folder / "in.json", {save(folder / "images" / "a.png", grain()): defects})
    result = damage_inst.convert(source, out=folder / to, to=to)
    assert any("scores" in note for note in result.notes)
    return converted(folder / to, folder)


@given(st.lists(masks, min_size=1, max_size=3))
def test_labelme_round_trip_is_lossless(tmp_path_factory, drawn):
    defects = [from_mask(cls, mask, 3, 2) for cls, mask in zip((CRACK, SPALLING, CRACK), drawn, strict=False)]
    back = exported(tmp_path_factory.mktemp("case"), defects, "labelme")
    assert [(d.cls, d.box, d.mask.tolist()) for d in back] == [
        (d.cls, d.box, d.mask.tolist()) for d in defects
    ]


@given(masks)
def test_mask_round_trip_is_lossless(tmp_path_factory, mask):
    defects = components(REBAR, mask)
    assert np.array_equal(
        frame(exported(tmp_path_factory.mktemp("case"), defects, "masks"), 64, 48), frame(defects, 64, 48)
    )


@given(masks)
def test_yolo_round_trip_loses_only_holes(tmp_path_factory, mask):
    from scipy.ndimage import binary_fill_holes

    defects = components(REBAR, mask, 5, 5)
    back = exported(tmp_path_factory.mktemp("case"), defects, "yolo")
    assert np.array_equal(frame(back, 64, 48), binary_fill_holes(frame(defects, 64, 48)))


def test_pycocotools_opens_the_output(tmp_path):
    converted(write(tmp_path, "c.json", FILES["runs.json"]), tmp_path)
    dataset = COCO(tmp_path / "out.json")
    [annotation], [image] = dataset.anns.values(), dataset.imgs.values()
    assert (annotation["iscrowd"], annotation["bbox"], image["file_name"]) == (
        0,
        [10, 10, 20, 10],
        "images/a.png",
    )
    assert dataset.annToMask(annotation).sum() == annotation["area"] == 200


@given(masks, st.integers(0, 34))
def test_an_annotations_box_and_area_are_its_defects(mask, top):
    defect = from_mask(CRACK, mask, 3, top)
    fields = to_annotation(defect, 64, defect.box.y1)
    assert (fields["bbox"], fields["area"]) == ([defect.x, defect.y, *defect.mask.shape[::-1]], defect.area)


def test_a_dataset_in_memory_converts_as_its_file_does(tmp_path):
    photo = save(tmp_path / "images/a.png", grain())
    dataset = Dataset([CRACK, SPALLING], [Entry.of(photo, 64, 48, [block(0, 0, 5, 5)])])
    damage_inst.convert(dataset, out=tmp_path / "out.json", rename={"crack": "rebar"})
    back = damage_inst.load_dataset(tmp_path / "out.json")
    assert (back.classes, areas(back.entries[0].drawn())) == ([SPALLING, REBAR], [("rebar", 25)])


def test_classes_are_renamed_merged_and_dropped(tmp_path):
    photo = save(tmp_path / "images" / "a.png", grain())
    source = write_coco(
        tmp_path / "in.json",
        {photo: [block(0, 0, 2, 2), block(9, 9, 3, 3, REBAR), block(20, 9, 4, 4, SPALLING)]},
    )
    assert areas(converted(source, tmp_path, rename={"exposed rebar": "Cracks"}, drop="spall")) == [
        ("crack", 4),
        ("crack", 9),
    ]
    assert damage_inst.load_dataset(tmp_path / "out.json").classes == [CRACK]


def test_a_yolo_photo_may_be_called_test(tmp_path):
    save(tmp_path / "images" / "test.png", grain())
    write(tmp_path, "labels/test.txt", FILES["labels/a.txt"])
    assert areas(converted(tmp_path / "labels", tmp_path)) == [("spalling", 200)]
