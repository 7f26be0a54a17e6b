import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from helpers import grain, save
from PIL import ExifTags, Image, ImageOps

from damage_inst import InputError, read_photo
from damage_inst.io.photos import find_photos, photo_pages, photo_size
from damage_inst.measure.exif import read_camera


def corner_marked():
    pixels = np.full((32, 48, 3), 40, np.uint8)
    pixels[:16, :16] = 220
    return pixels


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(tmp_path, suffix, orientation):
    image = Image.fromarray(corner_marked())
    exif = image.getexif()
    exif[274] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image))
    path = save(tmp_path / f"橋脚 é{suffix}", corner_marked(), exif=exif.tobytes(), quality=95)
    assert photo_size(path) == expected.shape[1::-1]
    assert np.abs(read_photo(path).astype(int) - expected).mean() < 4


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", ".png"), ("CMYK", ".jpg"), ("RGBA", ".png"), ("LA", ".png"), ("P", ".png")]
)
def test_modes(tmp_path, mode, suffix):
    Image.fromarray(corner_marked()).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        path := tmp_path / f"a{suffix}"
    )
    assert np.abs(read_photo(path).astype(int) - corner_marked()).max() < 4


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_grey_is_rescaled(tmp_path, suffix, white):
    path = save(tmp_path / f"a{suffix}", (corner_marked()[..., 0] / 255 * white).astype(np.uint16))
    assert np.abs(read_photo(path).astype(int) - corner_marked()).max() <= 1


def test_a_phones_mpo_gives_its_first_picture(tmp_path):
    second = Image.new("RGB", (8, 8))
    path = save(tmp_path / "a.jpg", corner_marked(), format="MPO", save_all=True, append_images=[second])
    assert read_photo(path).shape == (32, 48, 3)


def test_litter_is_passed_over(tmp_path):
    for name in ("b/a.JPG", "._a.jpg", "__MACOSX/a.jpg", ".thumbs/a.jpg"):
        save(tmp_path / name, grain(), format="JPEG")
    (tmp_path / "Thumbs.db").write_bytes(b"x")
    assert find_photos(tmp_path) == [tmp_path / "b" / "a.JPG"]


def test_a_cut_off_photo_is_named(tmp_path):
    path = save(tmp_path / "a.jpg", grain(200, 200))
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"a\.jpg.*truncated"):
        read_photo(path)


@pytest.mark.parametrize("side", [23_000, 60_000])
def test_the_pixel_limit_is_checked_before_decoding(tmp_path, side):
    data = bytearray(save(path := tmp_path / "a.png", grain()).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(InputError, match="limit of 500 MP"):
        read_photo(path)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_damaged_exif_is_taken_as_none(tmp_path, suffix):
    photo = save(tmp_path / f"a{suffix}", grain(), exif=b"Exif\0\0not a TIFF header")
    assert read_photo(photo).shape == (48, 64, 3) and read_camera(photo).optics is None


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("alpha", [False, True])
def test_deep_colour_is_rescaled(tmp_path, suffix, bits, alpha):
    expected = (corner_marked() * [1, 0.8, 0.5]).astype(np.uint8)
    deep = np.rint(expected[..., ::-1] / 255 * (2**bits - 1)).astype(np.uint16)
    if alpha:
        deep = np.dstack([deep, np.full(deep.shape[:2], 65535, np.uint16)])
    cv2.imencode(suffix, deep)[1].tofile(path := tmp_path / f"橋{suffix}")
    assert np.abs(read_photo(path).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_colour_comes_upright(tmp_path, orientation):
    tags = [(274, "H", 1, orientation)]
    shallow = (corner_marked() * [1, 0.8, 0.5]).astype(np.uint8)
    deep = shallow.astype(np.uint16) * 16
    tifffile.imwrite(tmp_path / "8.tif", shallow, extratags=tags)
    tifffile.imwrite(tmp_path / "12.tif", deep, extratags=tags)
    assert np.abs(read_photo(tmp_path / "12.tif").astype(int) - read_photo(tmp_path / "8.tif")).max() <= 1


@pytest.mark.parametrize(
    ("white", "kind", "stray"),
    [
        (1, "f4", 1.02),
        (1, "f4", np.nan),
        (1, "f4", -9999),
        (255, "f4", 1e6),
        (4095, "u2", 65535),
        (4095, "u2", 9000),
    ],
)
def test_a_few_stray_pixels_do_not_darken_a_photo(tmp_path, white, kind, stray):
    samples = (corner_marked()[..., 0] / 255 * white).astype(kind)
    samples[-1, :2] = stray
    pixels = read_photo(save(tmp_path / "a.tif", samples))
    assert np.abs(pixels.astype(int) - corner_marked())[:-1].max() <= 1


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_every_page_of_a_tiff_but_its_thumbnail(tmp_path, kind):
    with tifffile.TiffWriter(path := tmp_path / "scan.tif") as file:
        file.write(grain(64, 48).astype(kind))
        file.write(grain(16, 12).astype(kind), subfiletype=1)
        file.write(corner_marked().astype(kind))
    assert photo_pages(path) == [0, 2]
    assert photo_size(path, 2) == (48, 32)
    assert np.array_equal(read_photo(path, page=2), corner_marked())


def test_a_tiff_that_is_cut_off_names_its_lost_page(tmp_path):
    path = save(tmp_path / "a.tif", grain(), save_all=True, append_images=[Image.fromarray(grain())])
    path.write_bytes(path.read_bytes()[: 64 * 48 * 3 + 170])
    assert photo_pages(path) == [0, 1]
    with pytest.raises(InputError, match=r"a\.tif"):
        read_photo(path, page=1)


def test_deep_colour_in_planes_is_refused_and_not_misread(tmp_path):
    deep = corner_marked().astype(np.uint16).transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", deep, photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="separate planes"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".webp", ".avif"])
def test_a_file_with_damaged_bytes_is_read_or_named(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLength] = 6.0
    whole = save(path := tmp_path / f"a{suffix}", grain(16, 12), exif=exif.tobytes()).read_bytes()
    named = 0
    for place in range(0, min(len(whole), 400), 5):
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        try:
            read_camera(path)
            assert read_photo(path).ndim == 3
        except InputError as error:
            named += path.name in str(error)
    assert named
