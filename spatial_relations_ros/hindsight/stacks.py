"""The likeliest way in which things can rest on each other: each on one thing, and none under itself."""

import heapq
import itertools

import numpy as np
from scipy.optimize import linear_sum_assignment

_RULED_OUT = -1e6
_MAX_BRANCHES = 2000


def best_supports(scores: np.ndarray, carries_one: np.ndarray) -> tuple[list[int], float]:
    """What each thing rests on, and the sum of those scores.

    `scores` is (N, N + 1), with the table last. The things for which `carries_one` is true have room for one other.
    """
    count, order = len(scores), itertools.count()
    # A support with room for many gets a column for each thing.
    supports = np.repeat(np.arange(count + 1), np.where([*carries_one, False], 1, count))

    def solved(own: np.ndarray) -> tuple[float, int, list[int], np.ndarray]:
        rows, columns = linear_sum_assignment(own[:, supports], maximize=True)
        return -float(own[rows, supports[columns]].sum()), next(order), supports[columns].tolist(), own

    branches = [solved(np.where(np.eye(count, count + 1, dtype=bool), _RULED_OUT, scores))]
    for _ in range(_MAX_BRANCHES):
        cost, _, chosen, own = heapq.heappop(branches)
        if not (circle := _circle_in(chosen)):
            return chosen, -cost
        for thing in circle:  # One of a circle's links must go.
            heapq.heappush(branches, solved(without(own, thing, chosen[thing])))
    return [count] * count, float(scores[:, -1].sum())


def without(scores: np.ndarray, thing: int, support: int) -> np.ndarray:
    scores = scores.copy()
    scores[thing, support] = _RULED_OUT
    return scores


def _circle_in(supports: list[int]) -> list[int]:
    for start in range(len(supports)):
        path = [start]
        while (below := supports[path[-1]]) < len(supports) and below not in path:
            path.append(below)
        if below < len(supports):
            return path[path.index(below) :]
    return []
