"""The messages of a depth camera on a robot, for the examples and the tests."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...io.messages.kit import Kit, Message
from ...io.messages.protocols import Header


def to_depth_image(kit: Kit, metres: np.ndarray, header: Header) -> Message:
    height, width = metres.shape
    data = kit.numbers(np.rint(1000 * np.where(metres < 65, metres, 0)).astype("<u2").view("u1"), "u1")
    return kit.type("sensor_msgs/msg/Image")(
        header=header, height=height, width=width, encoding="16UC1", is_bigendian=0, step=2 * width, data=data
    )


def to_camera_info(kit: Kit, intrinsics: Sequence[float], size: tuple[int, int], header: Header) -> Message:
    fx, fy, cx, cy = intrinsics
    k = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)
    whole = kit.type("sensor_msgs/msg/RegionOfInterest")(x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
    return kit.type("sensor_msgs/msg/CameraInfo")(
        header=header,
        width=size[0],
        height=size[1],
        distortion_model="plumb_bob",
        d=kit.numbers(np.zeros(5), "f8"),
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([k, np.zeros(3)]).ravel(),
        binning_x=0,
        binning_y=0,
        roi=whole,
    )


def to_tf(kit: Kit, pose: np.ndarray, stamp_ns: int, parent: str, child: str) -> Message:
    turn = dict(zip("xyzw", Rotation.from_matrix(pose[:3, :3]).as_quat().tolist(), strict=True))
    transform = kit.type("geometry_msgs/msg/Transform")(
        translation=kit.vector(tuple(pose[:3, 3].tolist())), rotation=kit.type("geometry_msgs/msg/Quaternion")(**turn)
    )
    stamped = kit.type("geometry_msgs/msg/TransformStamped")(
        header=kit.header(stamp_ns, parent), child_frame_id=child, transform=transform
    )
    return kit.type("tf2_msgs/msg/TFMessage")(transforms=[stamped])
