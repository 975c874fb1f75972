"""Starts this package's XML launch files where there is no `ros2 launch`. It knows only the tags that they use."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import yaml

PACKAGE = "spatial_relations_ros"
_PUSHED = "pushed namespace"  # kept among the arguments, as a group scopes both


def _within(outer: str, namespace: str) -> str:
    """As launch_ros joins and checks namespaces."""
    joined = (namespace if namespace.startswith("/") else f"{outer.rstrip('/')}/{namespace}").rstrip("/") or "/"
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", joined):
        raise ValueError(f"{joined!r} is no valid namespace")
    return joined


def install_prefix() -> Path:
    prefixes = map(Path, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return next(prefix for prefix in prefixes if (prefix / "share" / PACKAGE).exists())


def executable(name: str) -> str:
    return str(install_prefix() / "lib" / PACKAGE / name)


def expand(
    file: Path, arguments: dict[str, str], scratch: Path, environment: dict[str, str]
) -> Iterator[tuple[str, list[str]]]:
    """The name and command of each process. As in `ros2 launch`, only a group has arguments of its own."""
    return _expand(ElementTree.parse(file).getroot(), arguments, scratch, environment)


def _expand(
    parent: ElementTree.Element, arguments: dict[str, str], scratch: Path, environment: dict[str, str]
) -> Iterator[tuple[str, list[str]]]:
    def text(value: str) -> str:
        value = value.replace(f"$(find-pkg-share {PACKAGE})", str(install_prefix() / "share" / PACKAGE))
        return re.sub(
            r"\$\(var (\w+)(?: (\w+))?\)", lambda v: arguments.get(v[1], v[2]) if v[2] else arguments[v[1]], value
        )

    for tag in parent:
        if text(tag.get("if", "true")).lower() != "true" or text(tag.get("unless", "false")).lower() == "true":
            continue
        if tag.tag == "arg":
            if tag.attrib["name"] not in arguments:
                arguments[tag.attrib["name"]] = text(tag.attrib["default"])
        elif tag.tag in ("let", "set_env"):
            (arguments if tag.tag == "let" else environment)[text(tag.attrib["name"])] = text(tag.attrib["value"])
        elif tag.tag == "push-ros-namespace":
            arguments[_PUSHED] = _within(arguments.get(_PUSHED, ""), text(tag.attrib["namespace"]))
        elif tag.tag == "group":
            yield from _expand(tag, dict(arguments) if tag.get("forwarding") != "false" else {}, scratch, environment)
        elif tag.tag == "include":
            for child in tag:
                arguments[child.attrib["name"]] = text(child.attrib["value"])
            yield from expand(Path(text(tag.attrib["file"])), arguments, scratch, environment)
        elif tag.tag == "executable":
            yield "executable", text(tag.attrib["cmd"]).split()
        elif tag.tag == "node":
            name, namespace = tag.attrib["name"], _within(arguments.get(_PUSHED, ""), text(tag.attrib["namespace"]))
            command = [
                executable(tag.attrib["exec"]),
                "--ros-args",
                "-r",
                f"__node:={name}",
                "-r",
                f"__ns:={namespace}",
            ]
            for number, child in enumerate(tag):
                values = {key: text(value) for key, value in child.attrib.items()}
                if child.tag == "remap":
                    command += ["-r", f"{values['from']}:={values['to']}"]
                    continue
                if "from" not in values:
                    value = values["value"] if values.get("type") == "str" else yaml.safe_load(values["value"])
                    values["from"] = str(scratch / f"{namespace.replace('/', '-')}-{name}-{number}.yaml")
                    section = {f"{namespace.rstrip('/')}/{name}": {"ros__parameters": {values["name"]: value}}}
                    Path(values["from"]).write_text(yaml.safe_dump(section))
                if Path(values["from"]).is_file():  # launch_ros only warns of a missing one
                    command += ["--params-file", values["from"]]
            yield name, command
        else:
            raise ValueError(f"<{tag.tag}> is not supported")


class Launch:
    """The nodes of a launch file, for the length of a `with` block. `parameters` become their config file."""

    def __init__(
        self,
        file: str = "spatial_relations.launch.xml",
        parameters: Mapping[str, Mapping[str, object]] | None = None,
        only: Sequence[str] = (),
        **arguments: object,
    ):
        self._folder = tempfile.TemporaryDirectory()
        self._scratch = Path(self._folder.name)
        if parameters:
            arguments["config"] = config = self._scratch / "config.yaml"
            config.write_text(
                yaml.safe_dump(
                    {f"/**/{node}": {"ros__parameters": dict(values)} for node, values in parameters.items()}
                )
            )
        path = install_prefix() / "share" / PACKAGE / "launch" / file
        self.commands, self._environment = dict[str, list[str]](), dict[str, str]()
        given = {name: str(value) for name, value in arguments.items()}
        for name, command in expand(path, given, self._scratch, self._environment):
            self.commands[f"second_{name}" if name in self.commands else name] = command
        self._started = [name for name in self.commands if name in only or (not only and name != "executable")]
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Launch":
        for name in self._started:
            self.start(name)
        return self

    def __exit__(self, *_: object) -> None:
        for name in self.processes:
            self.stop(name)
        self._folder.cleanup()

    def start(self, name: str) -> None:
        with (self._scratch / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                self.commands[name], stdout=log, stderr=log, env=os.environ | self._environment
            )

    def stop(self, name: str, how: int = signal.SIGINT) -> int:
        process = self.processes[name]
        process.send_signal(how)
        try:
            return process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.wait()

    def log(self, name: str) -> str:
        return (self._scratch / f"{name}.log").read_text()

    def wait_for_log(self, name: str, words: str, seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while words not in self.log(name):
            ended = self.processes[name].poll() is not None and words not in self.log(name)
            if ended or time.monotonic() > deadline:
                raise RuntimeError(f"{name} never said {words!r}:\n{self.log(name)}")
            time.sleep(0.05)
