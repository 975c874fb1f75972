import itertools
import time

import pytest
from fact_rig import ON, becomes, fact, running
from helpers import scene_of
from live import diagnosis, set_parameter
from plansys2_msgs.msg import Node, Param
from plansys2_msgs.srv import AffectNode, AffectParam, GetProblemInstances, GetStates
from rclpy.action import ActionClient
from rclpy.task import Future
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from spatial_relations_ros.action import WaitForFact
from spatial_relations_ros.io.messages.kit import ROS, nanoseconds
from spatial_relations_ros.lab.harness.probe import Probe
from spatial_relations_ros.msg import Fact, FactArray, FactChanges, Verdict
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.messages.relations import to_relation_array
from spatial_relations_ros.ros.nodes.support.subscriptions import LATCHED
from spatial_relations_ros.srv import EditFacts, GetFacts, GetProblem, QueryFacts, VerifyRelation


def start_wait(probe, **fields):
    return probe.start_goal(WaitForFact, "wait_for_fact", **(ON | fields))


def result_of(probe, goal):
    return wait_until(probe.send(goal.get_result_async).result, "the action's result").result


def test_facts_are_latched_queried_edited_and_written_as_pddl(probe):
    with running(probe) as camera:
        facts, changes = probe.listen(FactArray, "facts", LATCHED), probe.listen(FactChanges, "fact_changes")
        wait_until(lambda: len(facts) > 2, "heartbeats")
        assert [(item.name, item.sighting.box[0]) for item in facts[-1].objects] == [("cup_1", 0), ("book_1", 60)]
        answer = probe.call(QueryFacts, "query_facts", predicate="on", object="book_1")
        assert ([found.subject for found in answer.facts], answer.ages[0] < 5) == (["cup_1"], True)
        assert "known: cup_1, book_1" in probe.call(QueryFacts, "query_facts", subject="mug_1").error
        assert "(on cup_1 book_1)" in probe.call(GetProblem, "get_problem", goal="book_1 on cup_1").problem
        assert "known: cup_1, book_1" in probe.call(GetProblem, "get_problem", goal="mug_1 on cup_1").error

        camera.ids = ["book"]
        wait_until(lambda: not fact(probe).seen, "the cup to be hidden")
        assert probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.RETRACT, **ON).success
        wait_until(
            lambda: any((f.predicate, f.truth) == ("on", Fact.IS_FALSE) for c in list(changes) for f in c.facts),
            "the change",
        )
        assert probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.FORGET, subject="cup_1").success
        assert fact(probe) is None
        assert "no operation 9" in probe.call(EditFacts, "edit_facts", operation=9).error
        probe.publish("relations", to_relation_array(ROS, scene_of(probe.now(), [], frame_id="wrist")))
        camera.nodes.wait_for_log("fact_node", "'wrist' are ignored", 30)


def test_waiting_needs_a_newer_image_and_unknown_is_neither(probe):
    with running(probe, parameters={"fact_node": {"memory": 1}}) as camera:
        assert result_of(probe, start_wait(probe, timeout=20.0)).success
        assert "known: on, in" in result_of(probe, start_wait(probe, predicate="atop")).error
        for_false, forever = start_wait(probe, holds=False, timeout=20.0), start_wait(probe, predicate="in")
        camera.true = []
        assert result_of(probe, for_false).success
        probe.send(forever.cancel_goal_async)
        assert result_of(probe, forever).error_code == WaitForFact.Result.CANCELLED

        camera.ids = []
        becomes(probe, Fact.IS_UNKNOWN)
        assert [result_of(probe, start_wait(probe, holds=holds, timeout=0.3)).error for holds in (True, False)] == [
            "timed out: it is unknown"
        ] * 2
        assert "(on cup_1 book_1)" in probe.call(GetProblem, "get_problem").unknown
        doomed = start_wait(probe)
        probe.call(QueryFacts, "query_facts")
        probe.call(EditFacts, "edit_facts", operation=EditFacts.Request.RESET)
        assert result_of(probe, doomed).error_code == WaitForFact.Result.NEW_EPOCH

        camera.ids, camera.true, camera.delay_ns = ["cup", "book"], ["cup on book"], 10 * 10**9
        becomes(probe, Fact.IS_TRUE)
        assert result_of(probe, start_wait(probe, timeout=0.5)).error == "timed out: no newer image showed it"


def test_a_wait_takes_a_label_and_something_not_yet_seen(probe):
    with running(probe) as camera:
        assert "pen_1 was never seen" in result_of(probe, start_wait(probe, subject="pen_1", timeout=0.3)).error
        wait = start_wait(probe, subject="pen", timeout=30.0)
        camera.ids, camera.true = ["cup", "book", "pen"], ["pen on book"]
        assert result_of(probe, wait).fact.subject == "pen_1"


def test_the_probe_loses_no_answer_that_comes_before_rclpy_has_noted_the_request(probe, monkeypatch):
    def late_future():
        time.sleep(0.5)
        return Future()

    with running(probe):
        monkeypatch.setattr("rclpy.action.client.Future", late_future)
        assert result_of(probe, start_wait(probe, timeout=20.0)).success


def test_many_waits_all_get_their_results(probe):
    with running(probe) as camera:
        results = [probe.send(start_wait(probe, holds=False).get_result_async) for _ in range(30)]
        camera.true = []
        wait_until(lambda: all(result.done() for result in results), "all results")
        assert all(result.result().result.success for result in results)


def test_a_crowded_scene_is_read_and_published_whole(probe):
    with running(probe) as camera:
        facts = probe.listen(FactArray, "facts", LATCHED, keep=1)
        crowd = [f"thing{number}" for number in range(45)]
        camera.ids, camera.true = (
            [*camera.ids, *crowd],
            [f"{a} left_of {b}" for a, b in itertools.combinations(crowd, 2)],
        )
        wait_until(lambda: facts and sum(f.predicate == "left_of" for f in facts[-1].facts) == 45 * 22, "all facts", 60)
        camera.ids = ["cup", "book"]
        becomes(probe, Fact.IS_FALSE)


def test_waits_end_with_their_client(probe):
    def waits(count):
        return lambda: {pair.key: pair.value for pair in diagnosis(probe, "fact_node", "").values}["waits"] == count

    with running(probe):
        with Probe(probe.node.get_namespace()) as client:
            # The answer is not waited for, as DDS may drop the first one to a node that is so new.
            action = ActionClient(client.node, WaitForFact, "wait_for_fact")
            wait_until(action.server_is_ready, "the action")
            client.send(action.send_goal_async, WaitForFact.Goal(**ON | {"holds": False}))
            wait_until(waits("1"), "the wait")
            action.destroy()
        wait_until(waits("0"), "it to end")


def test_a_gripper_signal_confirms_a_pick_and_reaches_the_planner(probe):
    with running(probe, grippers="left/holding") as camera:
        probe.publish("left/holding", Bool(data=False))
        assert (
            result_of(probe, start_wait(probe, predicate="held", object="", timeout=0.5)).error
            == "timed out: it is false"
        )
        camera.ids = ["book"]
        probe.publish("left/holding", Bool(data=True))
        assert result_of(probe, start_wait(probe, predicate="held", object="", timeout=20.0)).success
        problem = probe.call(GetProblem, "get_problem").problem
        assert ("(holding cup_1)" in problem, "hand_empty" in problem, "(on cup_1" in problem) == (True, False, False)


def test_the_users_question_is_put_to_the_vlm_once(probe, vlm, tmp_path):
    (tmp_path / "own.yaml").write_text("questions: {open: {ask: 'Is the book open?', labels: [book]}}")
    settings = {"verifier": True, "base_url": vlm.url, "vlm": "m", "user_predicates": str(tmp_path / "own.yaml")}
    with running(probe, "verifier_node", **settings):
        becomes(probe, Fact.IS_TRUE, subject="book_1", predicate="open", object="")
        assert sum("Is the book open?" in vlm.prompt(n) for n in range(len(vlm.requests))) == 1


class Expert:
    """Stands in for the problem expert of PlanSys2 2.0.9: instances come before predicates, and none comes twice."""

    def __init__(self, probe):
        self.instances, self.atoms = {}, set()
        for kind, name in (
            (AffectParam, "add_problem_instance"),
            (AffectNode, "add_problem_predicate"),
            (AffectNode, "remove_problem_predicate"),
            (GetStates, "get_problem_predicates"),
            (GetProblemInstances, "get_problem_instances"),
        ):
            probe.node.create_service(kind, f"problem_expert/{name}", getattr(self, name))

    def add_problem_instance(self, request, _):
        is_new = request.param.name not in self.instances
        self.instances.setdefault(request.param.name, request.param.type)
        return AffectParam.Response(success=is_new)

    def get_problem_instances(self, *_):
        instances = [Param(name=name, type=kind) for name, kind in self.instances.items()]
        return GetProblemInstances.Response(success=True, instances=instances)

    def add_problem_predicate(self, request, _):
        valid = request.node.node_type == 5 and all(p.name in self.instances for p in request.node.parameters)
        self.atoms |= {self._atom(request.node)} if valid else set()
        return AffectNode.Response(success=valid)

    def remove_problem_predicate(self, request, _):
        self.atoms.discard(self._atom(request.node))
        return AffectNode.Response(success=True)

    def get_problem_predicates(self, *_):
        nodes = [
            Node(node_type=5, name=name, parameters=[Param(name=p) for p in names])
            for name, *names in map(str.split, self.atoms)
        ]
        return GetStates.Response(success=True, states=nodes)

    def apply_effects(self, add, delete):
        self.atoms = self.atoms - delete | add

    def _atom(self, node):
        return " ".join([node.name, *(p.name for p in node.parameters)])


def test_the_bridge_sends_the_difference_on_request(probe, tmp_path):
    def sync(words=""):
        return wait_until(
            lambda: (
                (answer := probe.call(Trigger, "sync_problem")).success != bool(words)
                and words in answer.message
                and answer
            ),
            "a sync",
        )

    (tmp_path / "m.yaml").write_text("domain: d\npredicates: {on: stacked, clear: free}\ndefault_type: item")
    parameters = {"plansys2_bridge": {"mapping": str(tmp_path / "m.yaml")}, "fact_node": {"memory": 1}}
    with running(probe, "plansys2_bridge", parameters=parameters, bridge=True) as camera:
        sync("is PlanSys2 running")
        expert, seen = Expert(probe), {"stacked cup_1 book_1", "free cup_1"}
        sync()
        assert (expert.instances, expert.atoms) == ({"cup_1": "item", "book_1": "item"}, seen)

        expert.apply_effects({"holding cup_1", "free book_1"}, {"stacked cup_1 book_1"})
        facts = probe.listen(FactArray, "facts")
        wait_until(lambda: len(facts) > 1, "heartbeats")
        assert "free book_1" in expert.atoms
        assert sync().message == "2 objects, 1 predicates added, 1 removed"
        assert expert.atoms == seen | {"holding cup_1"}

        expert.instances, expert.atoms = {}, set()
        assert set_parameter(probe, "plansys2_bridge", "expert", "problem_expert").successful  # as `param load` does
        assert set_parameter(probe, "plansys2_bridge", "continuous", True).successful
        wait_until(lambda: expert.atoms == seen, "a restarted expert to be mended")
        camera.ids = ["book"]
        becomes(probe, Fact.IS_UNKNOWN)
        sync()
        assert ("stacked cup_1 book_1" in expert.atoms, len(expert.instances)) == (False, 2)  # unknown is not true
        expert.instances["cup_1"] = "room"
        sync("refused 1 changes")


def test_a_sync_has_what_a_query_has_shown_though_the_topic_is_behind(probe):
    def sync():
        late.publish(old)
        return probe.call(Trigger, "sync_problem").success

    expert, facts = Expert(probe), probe.listen(FactArray, "facts")
    with running(probe, "plansys2_bridge", parameters={"fact_node": {"heartbeat": 60.0}}, bridge=True) as camera:
        late = probe.publisher(FactArray, "facts", LATCHED, readers=2)
        old = probe.call(GetFacts, "get_facts").facts
        wait_until(lambda: sync() and "on cup_1 book_1" in expert.atoms, "the first sync")
        camera.true = []
        becomes(probe, Fact.IS_FALSE)
        wait_until(lambda: any(f.predicate == "on" and f.truth == Fact.IS_FALSE for f in facts[-1].facts), "the topic")
        assert all(sync() and "on cup_1 book_1" not in expert.atoms for _ in range(3))


def test_a_verdict_is_attached_once_and_comes_from_the_facts_own_frame(probe, vlm):
    vlm.say("Reasoning: there is a gap.\nAnswer: no")
    verdicts = probe.listen(Verdict, "verdicts")
    parameters = {"fact_node": {"overrule": True, "overrule_time": 1}, "verifier_node": {"requests_per_minute": 2}}
    with running(probe, "verifier_node", parameters=parameters, verifier=True, base_url=vlm.url, vlm="m") as camera:
        overruled = becomes(probe, Fact.IS_FALSE)
        assert (overruled.overruled, overruled.verdict, overruled.verdict_reason) == (
            True,
            Verdict.REJECTED,
            "there is a gap. (the reply's relations could not be read, so it was not checked against them)",
        )
        shade = (camera.stamps.index(nanoseconds(verdicts[0].header.stamp)) + 1) * 8 % 256
        assert abs(int(vlm.images()[0][-1, -1, 0]) - shade) <= 2
        becomes(probe, Fact.IS_TRUE)
        diagnosis(probe, "verifier_node", "OK")
        assert len(vlm.requests) == 1
        assert (
            probe.call(VerifyRelation, "verify_relation", **(ON | {"predicate": "behind"})).verdict.verdict
            == Verdict.REJECTED
        )
        assert "budget" in probe.call(VerifyRelation, "verify_relation", **ON).error
        assert "known: cup_1" in probe.call(VerifyRelation, "verify_relation", **(ON | {"subject": "x"})).error


@pytest.mark.parametrize("timeout", [60, 0.2])
def test_a_hanging_server_delays_no_fact_and_no_exit(probe, vlm, timeout):
    vlm.hang()
    parameters = {"verifier_node": {"timeout": timeout, "retries": 0}}
    with running(probe, "verifier_node", parameters=parameters, verifier=True, base_url=vlm.url, vlm="m") as camera:
        wait_until(lambda: vlm.requests, "a question", 60)
        camera.true = []
        becomes(probe, Fact.IS_FALSE)
        diagnosis(probe, "verifier_node", "Paused: the server timed out" if timeout < 1 else "OK")
        assert len(vlm.requests) == (3 if timeout < 1 else 1)
