import re
from xml.etree import ElementTree

import pytest
from helpers import ROOT
from live import launch
from rcl_interfaces.srv import ListParameters
from update_docs import updated

import spatial_relations_ros
from spatial_relations_ros.ros.client import wait_until
from spatial_relations_ros.ros.nodes.support.spin import NODES

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
REFERENCE = (ROOT / "docs/nodes.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_tables_are_current_and_links_lead_somewhere(page):
    assert updated(page.read_text()) == page.read_text(), "run tools/update_docs.py"
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_reference_lists_what_the_running_nodes_have(probe, vlm):
    def listed(section, kind):
        return set(re.findall(rf"^\| {kind} \| `(\w+)`", section, re.M))

    def own(names):
        return {
            name.removeprefix(f"{namespace}/").partition("/")[0] for name, _ in names if name.startswith(namespace)
        } - NODES.keys()

    namespace, graph = probe.node.get_namespace(), probe.node
    placing = {"fact_node": {"fixed_frame": "map", "memory_file": ""}}
    with launch(
        probe, parameters=placing, detector=True, verifier=True, bridge=True, model="boxes", base_url=vlm.url, vlm="m"
    ) as nodes:
        nodes.wait_for_log("relation_node", "Loaded")
        for node in NODES:
            section = REFERENCE.partition(f"\n## {node}\n")[2].partition("\n## ")[0]

            def interfaces(node=node):
                serves = own(graph.get_service_names_and_types_by_node(node, namespace))
                if node == "fact_node":
                    serves |= own(graph.get_service_names_and_types_by_node("_fact_node_query_facts", namespace))
                reads, writes = (
                    own(ask(node, namespace)) - serves
                    for ask in (
                        graph.get_subscriber_names_and_types_by_node,
                        graph.get_publisher_names_and_types_by_node,
                    )
                )
                return [reads, writes, serves]

            wait_until(lambda node=node: (node, namespace) in graph.get_node_names_and_namespaces(), node, 120)
            declared = probe.call(ListParameters, f"{node}/list_parameters", 120).result.names
            expected = [listed(section, kind) for kind in ("subscribes", "publishes", "serves")]
            wait_until(
                lambda expected=expected, interfaces=interfaces: interfaces() == expected,
                f"{node} to have {expected}",
                60,
            )
            names = {name.partition(".")[0] for name in declared} - {"use_sim_time", "start_type_description_service"}
            assert names | {"thresholds"} == set(re.findall(r"^\| `(\w+)` \|", section, re.M)) | {"thresholds"}


def test_every_launch_argument_is_listed():
    for argument in ElementTree.parse(ROOT / "launch/spatial_relations.launch.xml").findall("arg"):
        assert f"`{argument.get('name')}`" in REFERENCE.partition("\n## relation_node")[0]


def test_every_message_field_is_commented():
    for path in (path for kind in ("msg", "srv", "action") for path in (ROOT / kind).iterdir()):
        assert all("#" in line for line in path.read_text().splitlines() if line not in ("", "---")), path


def test_the_version_is_the_same_everywhere():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == spatial_relations_ros.__version__
