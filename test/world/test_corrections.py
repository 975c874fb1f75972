"""What the user and the passing of time do to the state, with a detector of the user's own."""

import itertools

import pytest
from helpers import STACK, picture

from spatial_relations_ros import Observer

BOXES = [item.box for item in STACK]


class Camera:
    def __init__(self, **settings):
        self.observer, self.clock = Observer(model="boxes", **settings), itertools.count(0, 0.2)

    def look(self, seconds=2, labels=("cup", "book"), **changes):
        frame = {"boxes": BOXES[: len(labels)], "labels": labels} | changes
        return [self.observer.observe(picture(), next(self.clock), **frame) for _ in range(5 * seconds)][-1]


def test_a_rejected_object_stays_gone_even_in_a_new_episode():
    camera = Camera()
    camera.look()
    assert list(camera.observer.reject("cup").objects) == list(camera.look(40).objects) == ["book_1"]
    camera.observer.reset()
    assert (camera.observer.events, list(camera.look().objects)) == ([], ["book_1"])


def test_a_flickering_class_with_new_ids_is_one_object_with_the_likelier_label():
    camera = Camera()
    for number in range(12):
        label = "mug" if number % 4 == 3 else "cup"
        state = camera.look(1, (label, "book"), ids=[number + 1, 0])
    assert sorted(state.objects) == ["book_1", "cup_1"]


def test_facts_age_with_no_frames_and_the_objects_are_lost():
    camera = Camera()
    assert camera.look().holds("cup on book") is True
    assert [camera.observer.advance(seconds).holds("cup on book") for seconds in (5, 15)] == [True, None]
    assert not camera.observer.advance(60).objects
    assert [(event.kind, event.subject) for event in camera.observer.events if event.subject == "cup_1"] == [
        ("found", "cup_1"),
        ("lost", "cup_1"),
    ]


@pytest.mark.parametrize("is_reset", [True, False], ids=["reset", "time goes back"])
def test_a_second_episode_has_nothing_of_the_first(is_reset):
    camera = Camera()
    camera.look()
    if is_reset:
        camera.observer.reset()
    assert not camera.observer.observe(picture(), 0, boxes=BOXES[:1], labels=["can"]).objects
    camera.clock = itertools.count(0.2, 0.2)
    assert list(camera.look(labels=["can"]).objects) == ["can_1"]


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("cup on book", True),
        ("The cup is on the book.", True),
        ("every cup on book and not book on cup", True),
        ("all cups on book", True),
        ("(and (on cup_1 book_1) (not (clear book_1)))", True),
        ("no cup on book", False),
        ("cup on book and cup held", False),
        ("cup on book and banana on book", None),
        ("not banana on book", None),
        ("book on cup and banana on book", False),
    ],
)
def test_goals_in_plain_words(goal, truth):
    assert Camera().look().holds(goal) is truth


def test_labels_in_another_script_are_described_in_the_users_words():
    assert "object_1 is чашка" in Camera().look(labels=("чашка", "книга")).describe()
