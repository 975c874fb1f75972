"""A stand-in for a vision-language model that names things from the labels of recordings, or at random.

It shows the most that naming can gain from a verifier, and the harm that a useless one does.
"""

import argparse
import base64
import json
import random
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np

from spatial_relations_ros.core.geometry.boxes import overlaps
from spatial_relations_ros.core.records import read_records
from spatial_relations_ros.io.videos import Footage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", type=Path, nargs="*", help="folders with video.mp4 and labels.jsonl; none guesses")
parser.add_argument("--port", type=int, default=8000)
options = parser.parse_args()


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (64, 48), interpolation=cv2.INTER_AREA).astype(np.int16)


frames, thumbnails = [], []
for folder in options.recordings:
    records = list(read_records(folder / "labels.jsonl"))
    for stamp, rgb in Footage(folder / "video.mp4").frames():
        # A thing at rest is where the labelled moment before or after has it.
        before, after = [r for r in records if r.stamp_ns <= stamp], [r for r in records if r.stamp_ns > stamp]
        things = [o for record in before[-1:] + after[:1] for o in record.objects if not o.extra.get("hidden")]
        frames.append((rgb.shape[1], things))
        thumbnails.append(thumbnail(rgb))


def reply_to(prompt: str, rgb: np.ndarray) -> str:
    boxes = np.array([json.loads(box) for box in re.findall(r"^\d+: (\[.*\])$", prompt, re.M)], float)
    labels = re.findall(r"^(.*): <numbers", prompt, re.M)
    if not labels:
        return "Answer: unknown"
    if not frames:
        guess = random.Random(prompt)
        return "\n".join(f"{label}: {guess.randint(0, len(boxes)) or 'none'}" for label in labels)
    width, things = frames[np.abs(thumbnails - thumbnail(rgb)).clip(0, 12).sum((1, 2, 3)).argmin()]
    fits = overlaps(np.array([thing.box for thing in things]), boxes * width / rgb.shape[1])
    chosen = {(thing.label, row.argmax() + 1) for thing, row in zip(things, fits, strict=True) if row.max() > 0.45}
    numbers = {label: ", ".join(str(n) for own, n in sorted(chosen) if own == label) for label in labels}
    return "\n".join(f"{label}: {said or 'none'}" for label, said in numbers.items())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        image, text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        jpeg = np.frombuffer(base64.b64decode(image["image_url"]["url"].partition(",")[2]), np.uint8)
        message = {"role": "assistant", "content": reply_to(text["text"], cv2.imdecode(jpeg, 1)[..., ::-1])}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"finish_reason": "stop", "message": message}]}).encode())


HTTPServer(("127.0.0.1", options.port), Handler).serve_forever()
