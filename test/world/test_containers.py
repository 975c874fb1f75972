import pytest
from phrases import World

from spatial_relations_ros.facts.model import FALSE, TRUE

NESTED = {"lid": 100, "pot": 100, "pea": 100, "ball": 100, "table": 100}


@pytest.mark.parametrize(("thing", "other"), [("lid", "pot"), ("pea", "ball"), ("pea", "table")])
def test_what_cannot_be_in_something_is_on_it(thing, other):
    world = World()
    world.show(1.5, [thing, other], f"{thing} in {other}", places=NESTED)
    assert (world.truth(f"{thing}_1 on {other}_1"), world.truth(f"{thing}_1 in {other}_1")) == (TRUE, FALSE)


@pytest.mark.parametrize("label", ["red basket", "tote", "steamer"])
def test_the_facts_and_the_pddl_agree_on_what_contains(label):
    world, name = World(), f"{label.replace(' ', '_')}_1"
    world.show(1.5, ["pea", label.replace(" ", "_")], f"pea in {label.replace(' ', '_')}", places=NESTED)
    assert world.truth(f"pea_1 in {name}") == TRUE
    assert f"(container {name})" in world.knowledge.state().pddl()
