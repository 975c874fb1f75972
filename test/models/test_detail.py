import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spatial_relations_ros.models.detail import close_up_plan, token_plan
from spatial_relations_ros.models.spec import Preprocessing

SETUP, WINDOW = Preprocessing(size=(336, 252), coarse=0.5), np.array([0, 0, 336, 252])


def source_of_each_patch(boxes):
    plan = token_plan(np.array(boxes, np.float32), WINDOW, SETUP)
    return plan["token_sources"][plan["patch_tokens"]].reshape(18, 24), len(plan["token_sources"])


def test_a_cup_in_the_corner_is_seen_in_detail_before_its_table():
    sources, _ = source_of_each_patch([[0, 0, 336, 252], [290, 200, 320, 240]])
    assert (sources[14:, 20:] < 18 * 24).all()
    assert sources[0, 0] >= 18 * 24


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 220), st.integers(1, 400)), min_size=1, max_size=40))
def test_any_boxes_cost_the_same_tokens_and_each_patch_reads_its_own_place(squares):
    sources, tokens = source_of_each_patch([[x, y, x + side, y + side] for x, y, side in squares])
    rows, columns = np.indices((18, 24))
    assert tokens == 54 * 4 + 54
    assert ((sources == rows * 24 + columns) | (sources == 18 * 24 + rows // 2 * 12 + columns // 2)).all()


def test_a_close_up_is_sharp_at_the_objects_base_and_each_patch_reads_its_own_place():
    sources, tokens = close_up_plan(SETUP)
    rows, columns = np.indices((6, 6))
    sharp = (rows >= 2) & (columns // 2 == 1)
    assert len(sources) == 15
    assert (
        sources[tokens].reshape(6, 6) == np.where(sharp, rows * 6 + columns, 36 + rows // 2 * 3 + columns // 2)
    ).all()
