"""Scenes as RelationArray messages, and back."""

import numpy as np

from ...core.errors import InputError
from ...core.scene import MAX_OBJECTS, Prediction, Scene, SceneObject
from ...io.messages.kit import OURS, Kit, Message, nanoseconds


def to_object(kit: Kit, item: SceneObject) -> Message:
    return kit.type(OURS + "SceneObject")(
        id=item.id,
        label=item.label,
        score=float(item.score),
        box=np.array(item.box, np.float32),
        detection_index=item.index,
        has_pose=item.pose is not None,
        pose=kit.pose(item.pose),
        pose_frame_id=item.pose_frame_id,
        appearance=kit.numbers(item.appearance, "f4"),
    )


def from_object(message: Message) -> SceneObject:
    at, turn = message.pose.position, message.pose.orientation
    pose = (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w) if message.has_pose else None
    box, appearance = tuple(message.box.tolist()), tuple(message.appearance.tolist())
    return SceneObject(
        message.id, message.label, box, message.score, message.detection_index, pose, message.pose_frame_id, appearance
    )


def to_relation_array(kit: Kit, scene: Scene) -> Message:
    prediction, relation = scene.prediction, kit.type(OURS + "Relation")
    ids, holds = [item.id for item in scene.objects], prediction.holds
    holding = zip(np.argwhere(holds).tolist(), prediction.probabilities[holds].tolist(), strict=True)
    return kit.type(OURS + "RelationArray")(
        header=kit.header(scene.stamp_ns, scene.frame_id),
        image_width=scene.width,
        image_height=scene.height,
        rotation=scene.rotation,
        epoch=scene.epoch,
        objects=[to_object(kit, item) for item in scene.objects],
        relations=[
            relation(subject_id=ids[s], predicate=prediction.predicates[p], object_id=ids[o], confidence=chance)
            for (s, o, p), chance in holding
        ],
        predicates=list(prediction.predicates),
        meanings=list(prediction.meanings),
        thresholds=kit.numbers(prediction.thresholds, "f4"),
        probabilities=kit.numbers(prediction.probabilities, "f4"),
    )


def from_relation_array(message: Message) -> Scene:
    if len(message.objects) > MAX_OBJECTS:
        raise InputError(f"a RelationArray with {len(message.objects)} objects is over the limit of {MAX_OBJECTS}")
    objects, predicates = tuple(map(from_object, message.objects)), tuple(message.predicates)
    index = {item.id: position for position, item in enumerate(objects)}
    column = {name: position for position, name in enumerate(predicates)}
    shape = (len(objects), len(objects), len(predicates))
    meanings = tuple(message.meanings) or predicates
    if len(index) < len(objects) and predicates:  # Boxes that are yet to be related may have no ids.
        raise InputError("a RelationArray gives two objects the same id")
    if len(message.probabilities) != np.prod(shape) or not len(message.thresholds) == len(meanings) == len(predicates):
        raise InputError(
            f"a RelationArray with {shape[0]} objects and {shape[2]} predicates has arrays of other lengths"
        )
    holds = np.zeros(shape, bool)
    try:
        for relation in message.relations:
            holds[index[relation.subject_id], index[relation.object_id], column[relation.predicate]] = True
    except KeyError as error:
        raise InputError(f"a RelationArray has a relation with {error}, which it does not list") from error
    probabilities = np.clip(np.array(message.probabilities, np.float32).reshape(shape), 0, 1)
    prediction = Prediction(predicates, meanings, np.array(message.thresholds, np.float32), probabilities, holds)
    header = message.header
    return Scene(
        objects,
        prediction,
        message.image_width,
        message.image_height,
        nanoseconds(header.stamp),
        header.frame_id,
        message.epoch,
        message.rotation,
    )
