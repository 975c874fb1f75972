"""The tools, through the SDK's own client and the real command."""

import json
import re
from types import SimpleNamespace

import anyio
from agent import tools_of
from helpers import DEMO, ROOT

from spatial_relations_ros.apps.live.tools import server_for


def test_an_agent_asks_about_a_recording():
    with tools_of(DEMO / "clip", "--model", "boxes", "--end", "1.5") as call:
        assert call("wait_for", subject="block", predicate="on", object="block", timeout=60) == "confirmed"
        assert " is on block_" in call("describe")
        assert call("holds", subject="block", predicate="on", object="block") == "true"
        assert call("wait_for", subject="bowl", predicate="next_to", object="can", timeout=60) == "confirmed"
        assert call("holds", subject="bowl on can") == "false"
        assert call("holds", subject="giraffe on can").startswith("unknown")
        assert "known: block_1" in call("query", subject="giraffe")
        assert "known: on, in" in call("holds", subject="bowl", predicate="near", object="can")
        assert json.loads(call("locate", subject="bowl"))["name"] == "bowl_1"
        assert "bowl_1 was found" in call("recent_events")
        assert "(:goal" in call("pddl", goal="block_1 in bowl_1")
        assert "brings its own detections" in call("look_for", label="cup")
        assert call("picture") == "image/jpeg"


def test_an_agent_checks_a_step_of_its_own_domain():
    domain = ROOT / "test/planning/blocks/domain.pddl"
    with tools_of(DEMO / "clip", "--model", "boxes", "--end", "1.5", "--domain", domain) as call:
        assert call("wait_for", subject="block on block", timeout=50) == "confirmed"
        top, bottom = re.search(r"(block_\d) is on (block_\d)", call("describe")).groups()
        answer = call("check_step", action=f"(unstack robot_1 {top} {bottom})")
        assert "did: false" in answer and f"(on {top} {bottom}) is true" in answer


def test_a_wait_that_is_cancelled_stops_waiting():
    stops = []
    session = SimpleNamespace(wait=lambda *arguments: stops.append(arguments[-1]) or arguments[-1].wait(60))

    async def cancelled():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server_for(session).call_tool, "wait_for", {"subject": "cup held", "timeout": 50})
            while not stops:
                await anyio.sleep(0.01)
            tasks.cancel_scope.cancel()

    anyio.run(cancelled)
    assert stops[0].is_set()
