import json
import subprocess

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatial_relations_ros.core.geometry.transforms import TransformBuffer, TransformError
from spatial_relations_ros.core.scene import SECOND

# For the system's Python, which has ROS 1's tf2 from Debian.
TF2 = """
import json, sys, rospy, tf2_py
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
links, questions = json.load(sys.stdin)
core, answers = tf2_py.BufferCore(rospy.Duration(100)), []
for parent, child, stamp, values, static in links:
    link = TransformStamped(child_frame_id=child)
    link.header.frame_id, link.header.stamp = parent, rospy.Time(0, stamp)
    link.transform.translation, link.transform.rotation = Vector3(*values[:3]), Quaternion(*values[3:])
    (core.set_transform_static if static else core.set_transform)(link, "test")
for target, source, stamp in questions:
    try:
        found = core.lookup_transform_core(target, source, rospy.Time(0, stamp)).transform
        answers.append([getattr(found.translation, k) for k in "xyz"] + [getattr(found.rotation, k) for k in "xyzw"])
    except tf2_py.TransformException:
        answers.append(None)
print(json.dumps(answers))
"""


def test_the_buffer_answers_as_tf2_does():
    if subprocess.run(["sh", "-c", "/usr/bin/python3 -I -c 'import rospy, tf2_py'"], check=False).returncode:
        pytest.skip("needs Debian's python3-tf2 and python3-rospy")
    rng, buffer = np.random.default_rng(0), TransformBuffer(100)
    tree = {"odom": "map", "base": "odom", "head": "base", "wrist": "base", "eye": "head", "island": "sea"}
    links = [
        (
            parent,
            child,
            int(stamp),
            [*rng.normal(size=3), *Rotation.from_rotvec(rng.normal(size=3)).as_quat()],
            child == "eye",
        )
        for child, parent in tree.items()
        for stamp in rng.integers(SECOND, 9 * SECOND, 12)
    ]
    questions = [
        (*rng.choice([*tree, "map"], 2, replace=False).tolist(), int(rng.integers(1, 10 * SECOND))) for _ in range(300)
    ]
    printed = subprocess.check_output(
        ["/usr/bin/python3", "-I", "-c", TF2], input=json.dumps([links, questions]), text=True
    )
    for link in links:
        buffer.add(*link)
    answers = json.loads(printed)
    assert 50 < answers.count(None) < 250
    for question, answer in zip(questions, answers, strict=True):
        if answer is None:
            with pytest.raises(TransformError):
                buffer.lookup(*question)
        else:
            expected = np.column_stack([Rotation.from_quat(answer[3:]).as_matrix(), answer[:3]])
            assert buffer.lookup(*question)[:3] == pytest.approx(expected, abs=1e-5)


def test_a_late_transform_may_come_and_one_that_is_too_old_may_not():
    buffer = TransformBuffer()
    buffer.add("map", "eye", 5 * SECOND, (0, 0, 0, 0, 0, 0, 1), False)
    for seconds, words, may_come in ((6, "1.00 s older", True), (4, "1.00 s after", False)):
        with pytest.raises(TransformError, match=words) as raised:
            buffer.lookup("map", "eye", seconds * SECOND)
        assert raised.value.may_come == may_come
