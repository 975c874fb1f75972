import io
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pixel_formats import mosaic, nv21, packed_yuv

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.io.images import decode_image
from spatial_relations_ros.io.photos import photo_size, read_photo

RGB = picture(64, 48) // 2 + 64
GREY = RGB[..., 1]
OPAQUE = np.full((48, 64, 1), 255, np.uint8)


def message(encoding, pixels, padding=0, **changes):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    data = np.pad(rows, ((0, 0), (0, padding)), constant_values=7)
    fields = {"height": len(pixels), "width": pixels.shape[1], "step": data.shape[1], "data": data.tobytes()}
    return SimpleNamespace(encoding=encoding, is_bigendian=pixels.dtype.byteorder == ">", **(fields | changes))


@pytest.mark.parametrize(
    ("encoding", "pixels", "expected"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", RGB[..., ::-1], RGB),
        ("8UC3", RGB[..., ::-1], RGB),
        ("rgba8", np.dstack([RGB, OPAQUE]), RGB),
        ("bgra8", np.dstack([RGB[..., ::-1], OPAQUE]), RGB),
        ("rgb16", RGB.astype("<u2") * 257, RGB),
        ("mono8", GREY, GREY[..., None]),
        ("8UC1", GREY, GREY[..., None]),
        ("mono16", GREY.astype("<u2") * 257, GREY[..., None]),
        ("mono16", (GREY.astype("u2") * 257 + 3).astype(">u2"), GREY[..., None]),
        ("mono16", np.rint(GREY * (4095 / 255)).astype("<u2"), GREY[..., None]),
    ],
)
def test_lossless_encodings_give_the_same_pixels(encoding, pixels, expected):
    decoded = decode_image(message(encoding, pixels))
    assert decoded.shape == RGB.shape
    assert (decoded == expected).all()


@pytest.mark.parametrize(
    "image",
    [
        *(message(f"bayer_{pattern}8", mosaic(RGB, pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        *(message(name, packed_yuv(RGB, "UYVy")) for name in ("yuv422", "uyvy")),
        *(message(name, packed_yuv(RGB, "YUyV")) for name in ("yuv422_yuy2", "yuyv")),
        message("nv21", nv21(RGB), height=48),
    ],
    ids=lambda image: image.encoding,
)
def test_subsampled_encodings_give_the_same_scene(image):
    assert np.abs(decode_image(image).astype(int) - RGB)[4::8, 4::8].max() <= 3


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 9), st.sampled_from(["rgb8", "rgb16"]), st.booleans())
def test_padded_rows_decode_to_the_same_pixels(width, height, padding, encoding, big_endian):
    rgb = RGB[:height, :width]
    pixels = rgb if encoding == "rgb8" else (rgb.astype("u2") * 257 + 1).astype(">u2" if big_endian else "<u2")
    assert np.array_equal(decode_image(message(encoding, pixels, padding)), rgb)


@given(
    st.sampled_from(["rgb8", "mono16", "yuyv", "nv21", "bayer_rggb8", ""]),
    *[st.integers(0, 6)] * 2,
    st.integers(0, 20),
    st.integers(-1, 1),
)
def test_any_header_gives_pixels_or_a_clear_error(encoding, width, height, step, surplus):
    data = bytes(max(0, height * step + surplus))
    try:
        decoded = decode_image(
            SimpleNamespace(encoding=encoding, width=width, height=height, step=step, data=data, is_bigendian=0)
        )
    except InputError:
        return
    assert decoded.shape == (height, width, 3)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (message("rgb8", RGB, step=100), "step is 100"),
        (message("rgb8", RGB, data=b"123"), "has 3 bytes"),
        (message("16UC1", GREY.astype("u2")), "depth image"),
        (message("32FC1", GREY.astype("f4")), "depth image"),
        (message("cmyk", RGB), "'cmyk' is unknown"),
        (message("rgb8", RGB, width=20000), "over the limit"),
        (SimpleNamespace(format="16UC1; compressedDepth png", data=b""), "depth image"),
        (SimpleNamespace(format="jpeg", data=b"not a picture"), "not an image"),
        (SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", RGB)[1][:900]), "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_image_names_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(image)


@pytest.mark.parametrize("name", ["jpeg", "jpg", "png", "", "rgb8; jpeg compressed bgr8", "bgr8; png compressed bgr8"])
def test_compressed_images_give_the_same_scene(name):
    file = io.BytesIO()
    Image.fromarray(RGB).save(file, "PNG" if "png" in name else "JPEG", quality=98, subsampling=0)
    assert np.abs(decode_image(SimpleNamespace(format=name, data=file.getvalue())).astype(int) - RGB).mean() < 1


def test_a_rotated_photo_with_alpha_and_an_accented_name_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(np.dstack([RGB, OPAQUE]))).save(tmp_path / "bürö 桌.png", exif=exif)
    assert np.array_equal(read_photo(tmp_path / "bürö 桌.png"), RGB)
    assert photo_size(tmp_path / "bürö 桌.png") == (64, 48)


@pytest.mark.skipif(cv2.__version__ >= "5", reason="cv_bridge needs OpenCV 4, which the run on NumPy 1 has")
@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8", "mono8"])
def test_our_decoder_equals_cv_bridge(encoding):
    cv_bridge = pytest.importorskip("cv_bridge")
    order = [0] * 3 if encoding == "mono8" else [encoding.index(letter) for letter in "rgb"]
    image = message(encoding, np.dstack([RGB, OPAQUE])[..., : 1 if encoding == "mono8" else len(encoding) - 1])
    assert np.array_equal(
        decode_image(image), cv_bridge.CvBridge().imgmsg_to_cv2(image).reshape(48, 64, -1)[..., order]
    )


def test_a_hot_pixel_changes_nothing():
    pixels = np.full((480, 640), 2000, "<u2")
    plain = decode_image(message("mono16", pixels))
    pixels[3, 3] = 65535
    assert decode_image(message("mono16", pixels))[9, 9, 0] == plain[9, 9, 0]


@pytest.mark.parametrize("form", ["GIF", "TGA", "PCX", "ICO", "EPS"])
def test_a_compressed_image_is_only_what_image_transport_sends(form):
    Image.fromarray(RGB).save(file := io.BytesIO(), form)
    with pytest.raises(InputError, match="JPEG"):
        decode_image(SimpleNamespace(format="jpeg", data=file.getvalue()))


@pytest.mark.parametrize(
    ("form", "stored"),
    [("bayer_rggb8; png compressed bayer_rggb8", mosaic(RGB, "rggb")), ("rgb8; png compressed rgb8", RGB)],
)
def test_compressed_bayer_and_rgb_order_give_the_true_colours(form, stored):
    decoded = decode_image(SimpleNamespace(format=form, data=cv2.imencode(".png", stored)[1].tobytes()))
    assert np.median(np.abs(decoded.astype(int) - RGB)) < 2
