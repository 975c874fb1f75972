"""The objects of all cameras. It says who each sighting is, why the others are not seen, and what moves with what."""

from ..core.errors import FactError
from ..core.scene import Scene
from .attachment import Attachment
from .cameras import Cameras
from .containers import with_possible_supports
from .dismissals import Dismissals
from .objects import Sight, WorldObject
from .putting_away import seen_through
from .roster import Roster, Sighted
from .settings import WorldSettings
from .visibility import note_unseen


class World:
    def __init__(self, settings: WorldSettings):
        self.settings, self.fixed_frame = settings, settings.fixed_frame.lstrip("/")
        self.cameras, self.dismissals = Cameras(), Dismissals()
        self.roster, self.attachment = Roster(settings.name_prefix), Attachment()

    def empty(self) -> None:
        """Only what the user rejected, and what the grippers last said, outlast this."""
        self.roster, self.attachment = Roster(self.settings.name_prefix), self.attachment.emptied()
        self.dismissals.keep_lasting()

    def break_before(self, scene: Scene, arrival_ns: int | None) -> str:
        """Why this frame cannot continue the world; empty if it can. Raises FactError for a frame to leave out."""
        view, known = scene.viewpoint, self.cameras.cameras.get(scene.frame_id)
        if view and self.fixed_frame not in ("", view.fixed_frame):
            raise FactError(
                f"camera {scene.frame_id!r} gives places in {view.fixed_frame}, not {self.fixed_frame}; "
                "give all nodes one fixed_frame"
            )
        has_restarted = known is not None and known.epoch != scene.epoch
        cause = self.cameras.break_before(scene, arrival_ns, self.settings, bool(view or self.fixed_frame))
        self.fixed_frame = view.fixed_frame if view else self.fixed_frame
        if has_restarted:
            self.roster.forget_tracks(scene.frame_id)
        return cause

    def observe(self, whole: Scene, elapsed: float) -> tuple[Scene, Sighted]:
        """Also returns the frame with only what counts as evidence, which is what the positions of `Sighted` mean."""
        scene = self.dismissals.without(whole, elapsed, self.settings.memory)
        scene = scene.only([n for n, item in enumerate(scene.objects) if item.id not in scene.cues.predicted])
        scene = with_possible_supports(scene, self.settings.containers)
        sighted = self.roster.observe(scene, self.settings.naming_time)
        scene = seen_through(scene, sighted.named, self.settings.containers)
        seen = list(sighted.named.values())
        owners = (self.roster.owner_of(track, scene.frame_id) for track in scene.cues.predicted)
        sighted.covered = [thing for thing in owners if thing and thing not in seen]
        unseen = [thing for thing in self.roster.objects.values() if thing not in seen]
        note_unseen(unseen, seen, sighted.covered, scene)
        self.attachment.observe(scene, sighted.named, unseen, self.settings)
        return scene, sighted

    def sight_of(self, thing: WorldObject, now: int) -> Sight:
        """Once its camera stops sending, nothing is known of it but that it is not seen."""
        camera = self.cameras.cameras.get(thing.camera)
        return thing.sight if camera and camera.is_live(now, self.settings) else Sight.OUT_OF_VIEW
