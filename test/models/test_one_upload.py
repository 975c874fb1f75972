"""The GPU's way of cutting, and of sharing a frame. It is the same torch code on a CPU."""

import cv2
import numpy as np
import pytest
import torch
from helpers import DEMO

from spatial_relations_ros.models.runtimes.uploads import frame_on
from spatial_relations_ros.models.towers.on_device import TowerOnDevice
from spatial_relations_ros.models.towers.windows import Windows, run_on_windows

CPU, RGB = torch.device("cpu"), cv2.resize(cv2.imread(str(DEMO / "coffee.jpg")), (640, 480))


class Mirror(torch.nn.Module):
    outputs = ("seen",)

    def forward(self, image):
        return (image,)


@pytest.mark.parametrize(
    ("corners", "size"),
    [
        ([0, 0, 640, 480], (768, 576)),
        ([0, 0, 640, 480], (384, 288)),
        ([[100, 90, 104, 94], [-30, -9, 60, 81], [500, 300, 800, 600], [200, 100, 360, 260]], (160, 160)),
    ],
)
def test_a_tower_on_a_device_sees_the_pixels_that_opencv_would_cut(corners, size):
    windows = Windows("image", RGB, np.array(corners), size)
    seen = run_on_windows(TowerOnDevice(Mirror(), "cpu"), windows)["seen"]
    assert seen.shape == windows.cut().shape
    assert np.abs(seen - windows.cut()).max() <= 1


def test_a_frame_is_uploaded_once_and_again_when_its_array_is_refilled():
    rgb = RGB.copy()
    first = frame_on(CPU, rgb)
    assert frame_on(CPU, rgb) is first
    rgb[7, 7] += 1
    assert (frame_on(CPU, rgb).numpy() == rgb).all()
    assert (first.numpy() == RGB).all()


@pytest.mark.slow
def test_the_tool_that_times_the_chain_follows_its_ten_objects(capsys, monkeypatch, tmp_path):
    import time_gpu_chain

    monkeypatch.setattr("spatial_relations_ros.models.towers.opening.cache_folder", lambda: tmp_path)
    time_gpu_chain.main("default", "cpu", warm_up=20, frames=5)
    assert "It has 10 objects" in capsys.readouterr().out
