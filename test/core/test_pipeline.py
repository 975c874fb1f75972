from dataclasses import replace

import numpy as np
import pytest
from helpers import KIT, STACK, detections_at, image_at, picture, predictor

from spatial_relations_ros.core.errors import InputError
from spatial_relations_ros.drawing.overlay import _names, draw_scene
from spatial_relations_ros.io.detections import read_detections
from spatial_relations_ros.io.images import decode_image
from spatial_relations_ros.io.rotation import upright_objects
from spatial_relations_ros.ros.messages.relations import from_relation_array, to_relation_array
from spatial_relations_ros.seeing.pipeline import Pipeline, RelationSettings


def relate(objects=STACK, rgb=None, pipeline=None, seconds=0, **settings):
    pipeline = pipeline or Pipeline(predictor(), RelationSettings(**settings))
    pipeline.add_image(image_at(seconds, rgb))
    (frame,) = pipeline.add_detections(detections_at(seconds, objects))
    return pipeline.relate(
        pipeline.shot_of(frame, decode_image(frame.image), read_detections(frame.detections))
    ).view.scene


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_objects_still_give_a_result(count):
    scene = relate(STACK[:count])
    assert (len(scene.objects), scene.relations(), scene.prediction.probabilities.shape) == (
        count,
        [],
        (count, count, 9),
    )
    assert draw_scene(picture(), scene).shape == (480, 640, 3)


def test_a_tag_gives_the_label_once():
    ids = ("toy_block_1", "object-7", "track-8")
    tags = _names([replace(STACK[0], id=name, label="toy block") for name in ids])
    assert list(tags.values()) == ["toy_block_1", "toy block 7", "toy block 8"]


def test_the_resolution_may_change_mid_stream():
    pipeline = Pipeline(predictor(), RelationSettings())
    assert [relate(rgb=picture(w, h), pipeline=pipeline, seconds=w).width for w, h in ((640, 480), (1280, 720))] == [
        640,
        1280,
    ]


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_turned_camera_gives_the_upright_relations_and_its_own_boxes(degrees):
    rgb, objects = upright_objects(picture(), STACK, 360 - degrees)
    scene = relate(objects, rgb, rotation=degrees)
    assert np.array_equal(scene.prediction.probabilities, relate().prediction.probabilities)
    assert [item.box for item in scene.objects] == [item.box for item in objects]


def test_thresholds_and_predicates_shape_the_output():
    apart = [STACK[0], replace(STACK[1], box=(500, 180, 600, 260))]
    assert [r.predicate for r in relate(apart, predicates=("left_of",)).relations()] == ["left_of"]
    assert len(relate(apart, predicates=("next_to",), thresholds={"next_to": 0}).relations()) == 2
    assert not relate(apart, predicates=("next_to",), thresholds={"next_to": 1}).relations()
    with pytest.raises(InputError, match="did you mean left_of"):
        relate(predicates=("left",))


def test_a_scene_survives_its_message():
    scene = relate(
        [replace(STACK[0], pose=(1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0), score=0.5), replace(STACK[1], score=0.25)]
    )
    message = to_relation_array(KIT, scene)
    back = from_relation_array(
        KIT.store.deserialize_cdr(KIT.store.serialize_cdr(message, message.__msgtype__), message.__msgtype__)
    )
    assert replace(back, prediction=None) == replace(scene, prediction=None)
    assert back.relations(everything=True) == scene.relations(everything=True)


def test_the_overlay_marks_each_box_and_leaves_the_input_alone():
    rgb = np.zeros((480, 640, 3), np.uint8)
    drawn = draw_scene(rgb, relate([replace(item, label="桌 é\n" * 50) for item in STACK]))
    assert not rgb.any()
    assert all(drawn[int(item.box[3]), int(item.box[2])].any() for item in STACK)
