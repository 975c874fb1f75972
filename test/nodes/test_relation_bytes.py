import numpy as np
from helpers import KIT, scene_of
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rclpy.serialization import deserialize_message

from spatial_relations_ros.messages.kit import ROS
from spatial_relations_ros.messages.relation_bytes import serialised
from spatial_relations_ros.messages.relations import to_relation_array
from spatial_relations_ros.msg import RelationArray
from spatial_relations_ros.scene import SECOND, Prediction, Scene, SceneObject

TEXT = st.text("ab_ é杯🍵", max_size=9)
NUMBER = st.floats(-1e6, 1e6, width=32)
WHOLE = st.integers(0, 2**32 - 1)
OBJECTS = st.builds(
    SceneObject,
    TEXT,
    TEXT,
    st.tuples(*[NUMBER] * 4),
    NUMBER,
    WHOLE,
    st.none() | st.tuples(*[st.floats(-1e6, 1e6)] * 7),
    TEXT,
    st.lists(NUMBER, max_size=3).map(tuple),
)


@st.composite
def scenes(draw):
    objects, predicates = draw(st.lists(OBJECTS, max_size=4)), draw(st.lists(TEXT, max_size=3))
    shape, chance = (len(objects), len(objects), len(predicates)), st.floats(0, 1, width=32)
    prediction = Prediction(
        tuple(predicates),
        tuple(draw(TEXT) for _ in predicates),
        draw(arrays(np.float32, len(predicates), elements=chance)),
        draw(arrays(np.float32, shape, elements=chance)),
        draw(arrays(bool, shape)),
    )
    stamp, epoch = draw(st.integers(-SECOND, 2**31 * SECOND - 1)), draw(st.integers(0, 2**64 - 1))
    rotation = draw(st.sampled_from([0, 90, 180, 270]))
    return Scene(tuple(objects), prediction, draw(WHOLE), draw(WHOLE), stamp, draw(TEXT), epoch, rotation)


@given(scenes())
@example(scene_of(0, []))
@example(scene_of(1, ["cup", "book"], ["cup on book"], chance=1))
def test_rclpy_reads_the_message_that_its_classes_would_hold(scene):
    assert deserialize_message(serialised(scene), RelationArray) == to_relation_array(ROS, scene)


@given(scenes())
@example(scene_of(0, []))
@example(scene_of(1, ["cup", "book"], ["cup on book"], chance=np.nan))
def test_the_bytes_are_those_of_a_replayed_bag(scene):
    message = to_relation_array(KIT, scene)
    assert serialised(scene) == bytes(KIT.store.serialize_cdr(message, message.__msgtype__))
