from contextlib import closing, contextmanager

from troubled import serving

from spatial_relations_ros.apps.live.watch import WatchServer


@contextmanager
def watching(session, notes=None, seed=None):
    with closing(session), serving(WatchServer(session, 0, notes), seed) as server:
        yield server
