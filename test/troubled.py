"""A page's server that answers late, out of order or not at all."""

import random
import socket
import threading
import time
from contextlib import contextmanager


@contextmanager
def serving(server, seed=None):
    """With a seed, requests wait for their turn, and some are dropped before or after they are done."""
    luck, handle = random.Random(seed), server.finish_request
    server.is_down = False

    def troubled(connection, address):
        is_change = connection.recv(4, socket.MSG_PEEK) == b"POST"
        if server.is_down:
            return
        fate = luck.random() if is_change and seed is not None else 1
        time.sleep(0.5 * luck.random() ** 3 * (seed is not None))
        if fate < 0.1:
            connection.shutdown(socket.SHUT_WR)  # The edit is made, and its answer is lost.
        if not 0.1 <= fate < 0.2:
            handle(connection, address)

    server.finish_request = troubled
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
