import threading
from contextlib import closing, contextmanager

from spatial_relations_ros.apps.live.watch import WatchServer


@contextmanager
def watching(session):
    with closing(session), WatchServer(session, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
