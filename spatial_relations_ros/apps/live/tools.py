"""The facts as tools of the Model Context Protocol. Each only translates; the one query engine answers."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import anyio
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ...core.errors import FactError, SpatialRelationsError, UnknownObjectError
from ...core.predicates import UNKNOWN
from ...core.scene import SECOND
from ...drawing.state import draw_snapshot
from ...facts.board import meant_by
from ...facts.model import TRUTH_NAMES
from ...planning.inquiry import CAN, DID, GOAL, any_of
from ..reports.html import jpeg_of
from .session import Session

P = ParamSpec("P")
T = TypeVar("T")
_LONGEST_WAIT = 50.0  # Clients give up on a call after a minute.
_INSTRUCTIONS = (
    "What a robot's camera sees. Objects have names such as cup_1; a label such as cup means any such object. "
    "A fact is true, false or unknown. Do not take unknown for false: look again, or wait."
)


def server_for(session: Session) -> MCPServer:
    server = MCPServer("spatial-relations", instructions=_INSTRUCTIONS)

    def tool(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def answer(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return function(*arguments, **keywords)
            except SpatialRelationsError as error:
                raise ToolError(noting_camera(f"{error}.")) from error

        return server.tool()(answer)

    def noting_camera(text: str) -> str:
        moment = session.moment()
        has_ended = moment.duration and moment.is_paused
        notice = "The recording has ended, and this is its last frame." if has_ended else moment.notice
        return f"{text} {notice}".strip()

    @tool
    def describe() -> str:
        """The objects in view or remembered, what is on, in and next to what, and what is held."""
        return noting_camera(session.describe())

    @tool
    def holds(subject: str = "", predicate: str = "", object: str = "") -> str:
        """Whether a fact holds now: true, false or unknown.

        The predicates on, in, above, under, next_to, left_of, right_of, in_front_of and behind take a subject and an
        object; clear, loose and held take a subject; hand_empty takes neither. With no predicate, the subject is a
        whole goal, such as "every block in bowl and not lid on pot".
        """
        truth = any_of([fact.truth for fact in session.query((subject, predicate or GOAL, object), everything=True)])
        return noting_camera("unknown.").removesuffix(".") if truth == UNKNOWN else TRUTH_NAMES[truth]

    @tool
    def query(subject: str = "", predicate: str = "", object: str = "") -> str:
        """The true and the unknown facts that fit a pattern, one a line. An empty part matches anything."""
        facts = session.query((subject, predicate, object), everything=False)
        lines = [f"{' '.join(fact.triple).strip()}: {TRUTH_NAMES[fact.truth]}" for fact in facts]
        return noting_camera("\n".join(lines) or "No such fact holds.")

    @server.tool()
    async def wait_for(
        subject: str = "", predicate: str = "", object: str = "", holds: bool = True, timeout: float = 10
    ) -> str:
        """Wait up to `timeout` seconds until a new frame shows a fact, as to confirm a pick or a place.

        With the predicate `can` or `did`, the subject is an action of the PDDL domain, such as "(stack a b)".
        """
        if not timeout > 0:
            raise ToolError("the timeout must be over 0")
        stop, seconds = threading.Event(), min(float(timeout), _LONGEST_WAIT)
        wait = functools.partial(session.wait, (subject, predicate or GOAL, object), holds, seconds, stop)
        try:
            failure = await anyio.to_thread.run_sync(wait, abandon_on_cancel=True)
        except SpatialRelationsError as error:
            raise ToolError(noting_camera(f"{error}.")) from error
        finally:
            stop.set()
        advice = f" A call waits for {_LONGEST_WAIT:g} s at most, so ask again." * (seconds < timeout)
        return noting_camera(f"not confirmed; {failure}.{advice}") if failure else "confirmed"

    @tool
    def check_step(action: str) -> str:
        """For an action of the PDDL domain, such as "(stack a b)": whether it can be done now, and whether it was."""
        facts = [session.query((action, part, ""), everything=True)[0] for part in (CAN, DID)]
        lines = [f"{fact.predicate}: {TRUTH_NAMES[fact.truth]}. {fact.verdict_reason}".strip() for fact in facts]
        return noting_camera("\n".join(lines))

    @tool
    def locate(subject: str) -> list[dict[str, Any]]:
        """Each such object's last box, as x0, y0, x1, y1 in pixels, and with depth its position and size in metres."""
        if (snapshot := session.moment().snapshot) is None:
            raise UnknownObjectError(subject, [])
        objects, (frame, places) = (*snapshot.objects, *snapshot.remembered), session.locate("")
        placed = {name: {"frame": frame, "position": position, "size": size} for name, position, size in places}
        return [
            {"name": item.name, "box": [round(value) for value in item.sighting.box], "seen": item.seen}
            | {"seconds_since_seen": round((snapshot.stamp_ns - item.last_seen_ns) / SECOND, 1)}
            | placed.get(item.name, {})
            for item in objects
            if item.name in meant_by(subject, objects)
        ]

    @tool
    def recent_events(count: int = 20) -> str:
        """What was lately found, picked, placed and lost, oldest first."""
        events = session.moment().events[-max(count, 1) :]
        return noting_camera(
            "\n".join(f"{event.seconds:.1f} s: {event}" for event in events) or "Nothing has happened."
        )

    @tool
    def look_for(label: str) -> str:
        """Also look for things of this kind, named in plain English. Finding them takes a few seconds."""
        session.look_for([*session.moment().labels, label])
        return "It is being looked for. Ask again in a few seconds."

    @tool
    def pddl(goal: str = "") -> str:
        """The state as a PDDL problem with this goal, such as "cup_1 on saucer_1"."""
        return session.problem(goal).text

    @tool
    def picture() -> Image:
        """The latest frame, with each object's name and what it rests on."""
        if (moment := session.moment()).rgb is None or moment.snapshot is None:
            raise FactError("no frame has come")
        return Image(data=jpeg_of(draw_snapshot(moment.rgb, moment.snapshot, moment.rotation)), format="jpeg")

    return server
