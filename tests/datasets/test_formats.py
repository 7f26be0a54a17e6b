"""Converting other tools' label files, and writing them."""

import json

import numpy as np
import pytest
from helpers import areas, block, converted, frame, grain, masks, save, write_coco
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import components, from_mask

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
