"""Videos as phones and editors write them."""

import av
import numpy as np
import pytest
from helpers import picture, write_video

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.io.videos import Footage


def test_a_cut_that_hides_frames_is_whole_and_a_file_that_is_cut_short_is_not(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", [picture(64, 48, seed) for seed in range(40)], "mpeg4")
    with av.open(str(whole)) as source, av.open(str(tmp_path / "cut.mp4"), "w") as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux() if each.pts is not None):
            packet.pts = packet.dts = packet.pts - 10 * packet.duration  # The first ten are before its start.
            packet.stream = stream
            cut.mux(packet)
    assert (len(list((footage := Footage(tmp_path / "cut.mp4")).frames())), footage.damage) == (30, [])
    short = write_video(tmp_path / "short.mkv", [picture(64, 48, seed) for seed in range(40)], "mpeg4")
    short.write_bytes(short.read_bytes()[: short.stat().st_size // 2])
    assert len(list((footage := Footage(short)).frames())) < 30 and "cut short" in footage.damage[0]


def test_a_mirrored_video_is_mirrored_and_not_turned(tmp_path):
    rgb = np.zeros((48, 64, 3), np.uint8)
    rgb[:16, :16] = 255
    data = (path := write_video(tmp_path / "v.mp4", [rgb])).read_bytes()
    matrix = data.index(b"tkhd") + 44
    path.write_bytes(data[:matrix] + np.array([-65536, 0, 0, 0, 65536], ">i4").tobytes() + data[matrix + 20 :])
    ((_, frame),) = Footage(path).frames()
    assert frame[:12, -12:].min() > 200


@pytest.mark.parametrize(("curve", "white"), [("arib-std-b67", 0.75), ("smpte2084", 0.58)])
def test_white_stays_white_in_hdr(tmp_path, curve, white):
    """ITU-R BT.2408 puts white at these shares of the signal."""
    with av.open(str(tmp_path / "v.mp4"), "w") as file:
        stream = file.add_stream("libx264", 10, {"x264-params": f"transfer={curve}"}, width=64, height=48)
        rgb = np.full((48, 64, 3), round(255 * white), np.uint8)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")), *stream.encode()])
    ((_, frame),) = Footage(tmp_path / "v.mp4").frames()
    assert frame.min() > 240


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path):
    data = (path := write_video(tmp_path / "v.mkv", [picture(64, 48)] * 3)).read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", "Café".encode("latin-1")))
    assert len(list(Footage(path).frames())) == 3


def test_a_video_that_was_not_downloaded_is_called_so(tmp_path):
    (tmp_path / "v.mp4").write_text("version https://git-lfs.github.com/spec/v1\n")
    for name, words in (("v.mp4", "git lfs pull"), ("w.mp4", "is missing")):
        with pytest.raises(InputError, match=words):
            Footage(tmp_path / name)
