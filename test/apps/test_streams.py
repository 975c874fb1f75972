"""What we ask of an RTSP camera, which is a socket on this computer."""

import itertools
import re
import socket
from contextlib import closing

from spatial_relations_ros.apps.live.cameras import LiveCamera
from spatial_relations_ros.ros.client import wait_until

SDP = "v=0\r\nm=video 0 RTP/AVP 26\r\na=control:track\r\n"


def test_a_stream_is_asked_for_over_tcp_and_a_wrong_password_is_named():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        camera, asked = LiveCamera(f"rtsp://me:secret@127.0.0.1:{server.getsockname()[1]}/live"), ""
        with closing(camera), server.accept()[0] as client, client.makefile(newline="") as lines:
            while request := "".join(itertools.takewhile(str.strip, lines)):
                asked, body = asked + request, SDP * request.startswith("DESCRIBE")
                status = "401 Unauthorized" if request.startswith("SETUP") else "200 OK"
                number = re.search(r"CSeq: \d+", request)[0]
                client.sendall(f"RTSP/1.0 {status}\r\n{number}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            wait_until(lambda: "refuses the user name or the password" in camera.problem, "the cause")
    assert "Transport: RTP/AVP/TCP" in asked and "secret" not in camera.problem
