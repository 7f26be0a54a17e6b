import struct
import zlib

import numpy as np
import pytest
from helpers import grain, save
from PIL import Image, ImageOps

from damage_inst import InputError, read_photo
from damage_inst.io.photos import find_photos, photo_size
from damage_inst.measure.exif import Camera, read_camera


def corner_marked():
    pixels = np.full((32, 48, 3), 40, np.uint8)
    pixels[:16, :16] = 220
    return pixels


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic"])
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
    assert read_photo(photo).shape == (48, 64, 3) and read_camera(photo) == Camera(None, None)
