"""Talking to running nodes."""

import time

from diagnostic_msgs.msg import DiagnosticArray
from launch_xml import Launch
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from spatial_relations_ros.ros.client import wait_until


def launch(probe, *only, parameters=None, **arguments):
    return Launch(parameters=parameters, only=only, namespace=probe.node.get_namespace(), **arguments)


def eventually(action, check, what, seconds=30):
    """Repeat an action until it has its effect; the first messages after discovery may be lost."""

    def attempt():
        action()
        time.sleep(0.1)
        return check()

    return wait_until(attempt, what, seconds)


def diagnosis(probe, node, words, meanwhile=lambda: None):
    reports, name = probe.listen(DiagnosticArray, "/diagnostics"), f"{probe.node.get_namespace()[1:]}/{node}"

    def found():
        return next(
            (s for report in list(reports) for s in report.status if s.name == name and words in s.message), None
        )

    return eventually(meanwhile, found, f"{node} to report {words!r}")


def set_parameter(probe, node, name, value):
    return probe.call(
        SetParameters, f"{node}/set_parameters", parameters=[Parameter(name, value=value).to_parameter_msg()]
    ).results[0]
