"""Converting painted, indexed and binary masks, and Photoshop files."""

import cv2
import numpy as np
import pytest
from helpers import areas, converted, frame, grain, save
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import Group, PixelLayer

import damage_inst
from damage_inst import InputError

RED, GREEN, PURPLE, CYAN = (255, 0, 0), (0, 255, 0), (128, 0, 128), (0, 255, 255)


def canvas(colour=(0, 0, 0)):
    return np.full((48, 64, 3), colour, np.uint8)


def painted(folder, pixels, name="a.png", save_options=None, **options):
    save(folder / "masks" / name, pixels, **save_options or {})
    return converted(folder / "masks", folder, **options)


@given(arrays(np.uint8, (6, 8), elements=st.integers(0, 4), fill=st.nothing()), st.sampled_from([0, 255]))
def test_every_exact_pixel_is_kept(tmp_path_factory, numbers, backdrop):
    pixels = canvas(backdrop)
    pixels[:6, :8] = np.array([(backdrop,) * 3, RED, GREEN, PURPLE, CYAN])[numbers]
    defects = painted(tmp_path_factory.mktemp("case"), pixels)
    for number, name in enumerate(["crack", "efflorescence", "spalling", "rebar"], start=1):
        assert np.array_equal(frame([d for d in defects if d.cls.name == name], 8, 6), numbers == number)


def test_a_hole_stays_a_hole(tmp_path):
    pixels = canvas()
    pixels[5:25, 5:25] = PURPLE
    pixels[10:20, 10:20] = 0
    assert areas(painted(tmp_path, pixels)) == [("spalling", 300)]


def test_photoshops_swatches_are_matched_and_reported(tmp_path):
    pixels = canvas(255)
    for i, swatch in enumerate([(237, 28, 36), (0, 166, 81), (102, 45, 145), (0, 174, 239)]):
        pixels[10 * i : 10 * i + 6, :10] = swatch
    assert areas(painted(tmp_path, pixels)) == [
        ("crack", 60),
        ("efflorescence", 60),
        ("rebar", 60),
        ("spalling", 60),
    ]
    notes = damage_inst.convert(
        tmp_path / "masks", images=tmp_path / "images", out=tmp_path / "out.json"
    ).notes
    assert notes["pixels of colour (237, 28, 36) read as crack"] == 60


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("backdrop", ["black", "white", "photo"])
@pytest.mark.parametrize(
    ("colour", "cls"), [(RED, "crack"), (GREEN, "efflorescence"), (PURPLE, "spalling"), (CYAN, "rebar")]
)
def test_a_soft_stroke_is_one_class_without_a_fringe(tmp_path, name, backdrop, colour, cls):
    stroke = cv2.line(np.zeros((48, 64), np.float32), (12, 12), (50, 34), 1, 9)
    alpha = cv2.GaussianBlur(stroke, (0, 0), 1.5)[..., None]
    behind = {"black": canvas(), "white": canvas(255), "photo": grain()}[backdrop]
    [defect] = painted(
        tmp_path, (behind * (1 - alpha) + alpha * colour).round().astype(np.uint8), name, {"quality": 85}
    )
    assert defect.cls.name == cls
    assert defect.area == pytest.approx((alpha >= 0.5).sum(), rel=0.08)


def test_a_soft_border_between_two_paints_makes_no_third(tmp_path):
    pixels = canvas()
    pixels[8:40, 8:30], pixels[8:40, 30:56] = RED, CYAN
    defects = painted(tmp_path, cv2.GaussianBlur(pixels, (0, 0), 1.2), "a.jpg")
    assert [name for name, _ in areas(defects)] == ["crack", "rebar"]


def test_paint_on_transparency(tmp_path):
    pixels = np.zeros((48, 64, 4), np.uint8)
    pixels[..., :3] = (90, 200, 10)  # what lies under transparent pixels means nothing
    pixels[4:8, 4:24], pixels[30:34, 54:60] = (*RED, 255), (*CYAN, 120)
    assert areas(painted(tmp_path, pixels)) == [("crack", 80), ("rebar", 24)]


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(
    "colour", [(255, 255, 0), (128, 128, 128), (0, 0, 255), (255, 255, 255), (100, 0, 0)]
)
def test_a_foreign_colour_is_refused_with_its_place(tmp_path, colour, name):
    pixels = canvas()
    pixels[:8, :8], pixels[:8, 16:24], pixels[16:40, 32:56] = RED, CYAN, colour
    with pytest.raises(InputError, match=rf"{name}: the colour \(\d+, \d+, \d+\) at x=[345]\d, y=[123]\d"):
        painted(tmp_path, pixels, name)
    assert not (tmp_path / "out.json").exists()


def test_a_foreign_hairline_is_refused(tmp_path):
    pixels = canvas()
    pixels[:8, :8], pixels[30, 10:50] = RED, (255, 255, 0)
    with pytest.raises(InputError, match=r"\(255, 255, 0\) at x=10, y=30"):
        painted(tmp_path, pixels)


def test_a_users_palette_brings_a_new_class(tmp_path):
    (tmp_path / "own.yaml").write_text('Joint: {colour: "#ffff00", slender: true}\ncracks: [0, 0, 255]\n')
    pixels = canvas()
    pixels[3, :40], pixels[9, :20] = (255, 255, 0), (0, 0, 255)
    defects = painted(tmp_path, pixels, palette=tmp_path / "own.yaml")
    assert areas(defects) == [("crack", 20), ("joint", 40)]
    assert all(defect.cls.slender for defect in defects)


def index_mask(values, dtype=np.uint8):
    mask = np.zeros((48, 64), dtype)
    for row, value in enumerate(values):
        mask[4 * row, : 10 * (row + 1)] = value
    return mask


def test_hadinatas_values_are_not_read_as_black(tmp_path):
    pixels = np.dstack([index_mask([1, 2, 3])] * 3)
    assert areas(painted(tmp_path, pixels, palette="hadinata")) == [
        ("crack", 10),
        ("spalling", 20),
        ("void", 30),
    ]
    with pytest.raises(InputError, match="--classes"):
        painted(tmp_path, pixels)


@pytest.mark.parametrize(
    ("values", "dtype"), [([1, 2], np.uint8), ([87, 200], np.uint8), ([300, 40_000], np.uint16)]
)
def test_classes_name_the_values_in_rising_order(tmp_path, values, dtype):
    assert areas(painted(tmp_path, index_mask(values, dtype), classes=["void", "crack"])) == [
        ("crack", 20),
        ("void", 10),
    ]


def test_the_order_is_that_of_the_whole_set(tmp_path):
    for name, values in {"a": [7], "b": [3]}.items():
        save(tmp_path / "images" / f"{name}.jpg", grain())
        save(tmp_path / "masks" / f"{name}.png", index_mask(values))
    damage_inst.convert(
        tmp_path / "masks", images=tmp_path / "images", out=tmp_path / "o.json", classes=["crack", "void"]
    )
    entries = damage_inst.load_dataset(tmp_path / "o.json").entries
    assert [entry.annotations[0].cls.name for entry in entries] == ["void", "crack"]


def test_values_that_dont_match_the_classes_must_be_named(tmp_path):
    with pytest.raises(InputError, match=r"2 non-zero values \(1, 3\)"):
        painted(tmp_path, index_mask([1, 3]), classes=["crack", "spalling", "void"])
    assert areas(converted(tmp_path / "masks", tmp_path, classes=["1=crack", "3=void"])) == [
        ("crack", 10),
        ("void", 20),
    ]


def test_a_binary_jpeg_and_black_on_white(tmp_path):
    mask = np.zeros((48, 64), np.uint8)
    mask[10:15, 5:55] = 255
    assert areas(painted(tmp_path / "jpeg", mask, "a.jpg", classes=["crack"])) == [("crack", 250)]
    with pytest.raises(InputError, match="0=crack"):
        painted(tmp_path, 255 - mask, classes=["crack"])
    assert areas(converted(tmp_path / "masks", tmp_path, classes=["0=crack"])) == [("crack", 250)]


def test_an_indexed_png_is_read_by_colour_or_by_index(tmp_path):
    image = Image.fromarray(index_mask([1, 2])).convert("P")
    image.putpalette([0, 0, 0, *CYAN, *RED])
    (tmp_path / "masks").mkdir()
    image.save(tmp_path / "masks" / "a.png")
    assert areas(converted(tmp_path / "masks", tmp_path)) == [("crack", 20), ("rebar", 10)]
    assert areas(converted(tmp_path / "masks", tmp_path, classes=["crack", "void"])) == [
        ("crack", 10),
        ("void", 20),
    ]


def test_pycococreators_file_is_one_defect_even_in_two_pieces(tmp_path):
    mask = np.zeros((48, 64), np.uint8)
    mask[1:4, 1:4] = mask[20:25, 30:37] = 255
    save(tmp_path / "masks" / "a_exposed_rebar_0.png", mask)
    assert areas(painted(tmp_path, index_mask([255]), "a_stain_1.png")) == [("rebar", 44), ("stain", 10)]


def test_cracks_widen_to_their_adjacent_pixels(tmp_path):
    pixels = canvas()
    pixels[10, :20], pixels[30:32, 30:32] = RED, PURPLE
    assert areas(painted(tmp_path, pixels, widen_cracks=1)) == [("crack", 63), ("spalling", 4)]


def layered(path):
    document = PSDImage.new("RGBA", (64, 48))

    def add(name, colour, x, y, width, height, parent=document):
        return PixelLayer.frompil(Image.new("RGBA", (width, height), colour), parent, name, y, x)

    PixelLayer.frompil(Image.fromarray(grain()).convert("RGBA"), document, "Background")
    PixelLayer.frompil(Image.fromarray(grain()).convert("RGBA"), document, "Background copy")
    add("Spalling", (10, 10, 10, 255), 5, 5, 30, 20)
    add("Layer 1", (*CYAN, 255), 0, 10, 50, 4)  # known by its colour, and over the spall
    group = Group.new(document, "Cracks")
    add("left", (1, 2, 3, 255), 0, 40, 10, 2, group)
    add("right", (1, 2, 3, 255), 10, 40, 10, 2, group)
    add("void copy 2", (0, 0, 0, 255), 50, 30, 4, 4).visible = False
    path.parent.mkdir(exist_ok=True)
    document.save(path)


def test_a_layered_psd_converts_exactly_and_brings_its_photo(tmp_path):
    layered(tmp_path / "psd" / "a.psd")
    result = damage_inst.convert(tmp_path / "psd", out=tmp_path / "out.json")
    [entry] = damage_inst.load_dataset(tmp_path / "out.json").entries
    assert areas(entry.drawn()) == [("crack", 40), ("rebar", 200), ("spalling", 600)]
    assert np.array_equal(entry.pixels(), grain())
    assert any("hidden" in note for note in result.notes)


def test_a_copy_of_the_photo_is_not_taken_for_the_one_class(tmp_path):
    layered(tmp_path / "psd" / "a.psd")
    result = damage_inst.convert(tmp_path / "psd", out=tmp_path / "out.json", classes=["void"])
    [entry] = damage_inst.load_dataset(tmp_path / "out.json").entries
    assert areas(entry.drawn()) == [("crack", 40), ("spalling", 600), ("void", 200)] and not result.failures
