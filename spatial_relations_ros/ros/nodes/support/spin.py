"""Running a node until Ctrl-C."""

import signal
import threading
import traceback
from importlib import import_module

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from ....core.errors import SpatialRelationsError, explain
from ....core.threads import keep_numpy_on_one_thread
from .dds import SWITCH, use_own_profile
from .giving_up import give_up, if_inherited

NODES = {
    "relation_node": "RelationNode",
    "fact_node": "FactNode",
    "verifier_node": "VerifierNode",
    "plansys2_bridge": "PlanSys2Bridge",
    "detector_node": "DetectorNode",
}


class StartupError(SpatialRelationsError):
    """Raised in a callback, it ends the process."""


def run(name: str) -> int:
    keep_numpy_on_one_thread()
    profile = use_own_profile(name)
    # rclpy's own handler would end the context while a worker is still publishing.
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    node = None
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = f"{name}: cannot read the ROS arguments or the parameter file: {explain(error)}"
        return give_up(cause + if_inherited("config"), stop)
    try:
        node = getattr(import_module(f"..{name}", __package__), NODES[name])()
        if profile:
            node.get_logger().info(
                f"Using the Fast DDS profile of config/dds: {', '.join(profile)}. {SWITCH}=false turns it off."
            )
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stop.is_set():
            try:
                executor.spin_once()  # each node has a timer, so this returns soon
            except StartupError:
                raise
            except Exception:  # a robot's perception must outlive a bug in one callback
                node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5)
        return 0
    except (SpatialRelationsError, ModuleNotFoundError) as error:
        cause = f"{name}: {explain(error)}"
    finally:
        if node is not None:
            # Not part of destroy_node, which Kilted also calls on a node whose constructor failed.
            if hasattr(node, "stop_work"):
                node.stop_work()
            node.destroy_node()
        rclpy.try_shutdown()
    return give_up(cause, stop)
