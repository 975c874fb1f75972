"""How many times as fast this checkout is as another. The two take turns, so that they share the host's load.

`chain` plays videos through `Observer`, and `judge` judges folders of videos. Each line of LIST is a JSON object:
{"video": FILE, "classes": [LABEL, ...]} for the first, and {"folder": FOLDER, "flags": [FLAG, ...]} for the second.
With "again": [FLAG, ...], this checkout then judges the folder once more with those flags, and with what it has kept.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parents[1]
# It uses only names that every release has.
PLAY = """
import json, sys, time
import av, onnxruntime
from spatial_relations_ros import Observer

case, run, in_models = json.loads(sys.argv[1]), onnxruntime.InferenceSession.run, [0.0]

def timed(*arguments):
    started, answer = time.process_time(), run(*arguments)
    in_models[0] += time.process_time() - started
    return answer

frames = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in av.open(case["video"]).decode(video=0)]
observer = Observer(classes=case["classes"], threads=1)
observer.observe(*frames[0])
observer.reset()
onnxruntime.InferenceSession.run, started = timed, time.process_time()
for rgb, seconds in frames:
    observer.observe(rgb, seconds)
whole = time.process_time() - started
print(json.dumps({"the whole chain": whole, "outside the models": whole - in_models[0]}))
"""


def python_in(checkout: Path, *arguments: str, **variables: str) -> str:
    environment = os.environ | variables | {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1"}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


def time_chain(checkout: Path, case: dict[str, Any]) -> dict[str, float]:
    """Processor seconds, with one thread."""
    return json.loads(python_in(checkout, "-c", PLAY, json.dumps(case), OPENBLAS_NUM_THREADS="1"))


def time_judge(checkout: Path, case: dict[str, Any]) -> dict[str, float]:
    """Seconds on the clock, with default settings and start-up. The other checkout starts from nothing each time."""
    with tempfile.TemporaryDirectory() as kept:

        def judge(flags: list[str]) -> float:
            started, command = time.monotonic(), ["-m", "spatial_relations_ros.cli", "judge", case["folder"], *flags]
            python_in(checkout, *command, SPATIAL_RELATIONS_RESULTS=kept)
            return time.monotonic() - started

        first = judge(case["flags"])
        if "again" not in case:
            return {"judge": first}
        return {"judge": first, "judge again": judge(case["again"]) if checkout == HERE else first}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("chain", "judge"))
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("list", type=Path, metavar="LIST")
    options = parser.parse_args()
    timer, theirs, ours = time_chain if options.what == "chain" else time_judge, Counter[str](), Counter[str]()
    for case in map(json.loads, options.list.read_text().splitlines()):
        for spent, checkout in ((theirs, options.other.resolve()), (ours, HERE)):
            spent.update(timer(checkout, case))
        for name in ours:
            print(f"{name}, so far: {theirs[name]:.1f} s / {ours[name]:.1f} s = {theirs[name] / ours[name]:.2f}")


if __name__ == "__main__":
    main()
