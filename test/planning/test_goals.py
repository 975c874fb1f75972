"""Goals and task sentences as people write them."""

import pytest

from spatial_relations_ros.core.errors import FactError
from spatial_relations_ros.planning.goals import read_goal
from spatial_relations_ros.planning.mapping import read_mapping

ARITIES = read_mapping().arities


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("The green block is on the Red Block.", "green block on red block"),
        ("the lemons are in the box", "every lemon in box"),
        ("all of the knives on table", "every knife on table"),
        ("scissors in box", "scissors in box"),
        ("no lemons in box", "not lemon in box"),
        ("cup on top of table", "cup on table"),
        ("blue block to the right of the red block", "blue block right_of red block"),
        ("corn on plate or in bowl", "corn on plate or corn in bowl"),
        ("(or (on a b) (in a b))", "a on b or a in b"),
        ("put the lemon and the orange in the box", "lemon in box; orange in box"),
        ("Pick up the banana from the table and put it in the bowl", "banana in bowl"),
        ("place mat on table", "place mat on table"),
        ('"green and white mug" on tray', "green and white mug on tray"),
    ],
)
def test_a_goal_means_what_a_person_means(text, meaning):
    assert "; ".join(str(literal.singular(())) for literal in read_goal(text, ARITIES)) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "pick and place",
        "fold the towel on the table",
        "cup on the middle of the table",
        "two lemons in box",
        "green and white mug on tray",
        "cup on plate and spoon in cup or on plate",
    ],
)
def test_a_goal_that_cannot_be_read_is_refused_and_becomes_no_label(text):
    with pytest.raises(FactError):
        read_goal(text, ARITIES)
