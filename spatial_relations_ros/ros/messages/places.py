"""Where things are, as a Detection3DArray and as markers for RViz."""

import zlib

from ...core.scene import Place
from ...drawing.overlay import PALETTE
from ...facts.model import HELD, TRUE, Snapshot
from ...facts.remembered import with_remembered
from ...io.messages.kit import NO_POSE, Kit, Message

_ADD, _DELETE = 0, 2
_CUBE, _LINE_LIST, _TEXT = 1, 5, 9
_TEXT_HEIGHT, _LINE_WIDTH = 0.03, 0.004


def to_objects(kit: Kit, snapshot: Snapshot) -> Message:
    def make(name: str, **fields: object) -> Message:
        return kit.type(f"vision_msgs/msg/{name}")(**fields)

    detections = []
    for item in (*snapshot.objects, *snapshot.remembered):
        if place := item.place:
            pose = kit.pose((*place.position, *NO_POSE[3:]))
            guess = make("ObjectHypothesis", class_id=item.sighting.label, score=item.confidence)
            result = make("ObjectHypothesisWithPose", hypothesis=guess, pose=kit.pose_with_covariance(pose))
            box = make("BoundingBox3D", center=pose, size=kit.vector(place.size))
            header = kit.header(item.last_seen_ns, snapshot.fixed_frame)
            detections.append(make("Detection3D", header=header, results=[result], bbox=box, id=item.name))
    return make("Detection3DArray", header=kit.header(snapshot.stamp_ns, snapshot.fixed_frame), detections=detections)


class Markers:
    """A box and a tag for each object, paler when it is only remembered, and a line to what it is on or in."""

    def __init__(self, kit: Kit):
        self._kit, self._sent = kit, set[tuple[str, int]]()

    def of(self, snapshot: Snapshot) -> Message:
        whole, markers = with_remembered(snapshot), []
        for slot, (item, held) in enumerate(zip(whole.objects, whole.one_place(HELD), strict=True)):
            if not (place := item.place):
                continue
            resting = zip(*(whole.truths[slot, :, :2] == TRUE).nonzero(), strict=True)
            supports = [(("on", "in")[plane], whole.objects[other]) for other, plane in resting]
            words = [item.name, *["held"] * int(held == TRUE), *(f"{name} {other.name}" for name, other in supports)]
            colour = [value / 255 for value in PALETTE[zlib.crc32(item.name.encode()) % len(PALETTE)]]
            box, tag, lines = (self._marker(item.name, number, snapshot.fixed_frame) for number in range(3))
            self._shape(box, _CUBE, place, [*colour, 0.6 if item.seen else 0.25])
            over = (*place.position[:2], place.position[2] + place.size[2] / 2 + _TEXT_HEIGHT * len(words) / 2)
            # RViz takes the width of a space from the scale's x.
            self._shape(
                tag,
                _TEXT,
                Place(over, (_TEXT_HEIGHT / 3, 0.0, _TEXT_HEIGHT)),
                [1.0, 1.0, 1.0, 1.0 if item.seen else 0.6],
            )
            self._shape(lines, _LINE_LIST, Place((0.0, 0.0, 0.0), (_LINE_WIDTH, 0.0, 0.0)), [*colour, 1.0])
            tag.text = "\n".join(words)
            ends = [end for _, other in supports if other.place for end in (place.position, other.place.position)]
            lines.points = [self._kit.type("geometry_msgs/msg/Point")(x=x, y=y, z=z) for x, y, z in ends]
            markers += [box, tag, *[lines] * bool(ends)]
        # One by one, as RViz reports an error when an array holds both a marker and a DELETEALL with the same id.
        before, self._sent = self._sent, {(marker.ns, marker.id) for marker in markers}
        markers += [self._marker(*key, snapshot.fixed_frame, _DELETE) for key in sorted(before - self._sent)]
        return self._kit.type("visualization_msgs/msg/MarkerArray")(markers=markers)

    def _marker(self, name: str, number: int, frame: str, action: int = _ADD) -> Message:
        """With no stamp, so that RViz takes its latest transform, however long ago the object was seen."""
        return self._kit.type("visualization_msgs/msg/Marker")(
            header=self._kit.header(0, frame), ns=name, id=number, action=action
        )

    def _shape(self, marker: Message, kind: int, place: Place, rgba: list[float]) -> None:
        marker.type, marker.pose, marker.scale = (
            kind,
            self._kit.pose((*place.position, *NO_POSE[3:])),
            self._kit.vector(place.size),
        )
        marker.color = self._kit.type("std_msgs/msg/ColorRGBA")(**dict(zip("rgba", rgba, strict=True)))
