"""A running `rumorscope serve`, and a visitor who makes the calls that a browser would."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests

from benchmarks.measuring import RUMORSCOPE


@contextmanager
def serving(environment: Mapping[str, str], port: int = 0) -> Iterator[str]:
    """Gives the secret link."""
    command = [*RUMORSCOPE, "serve", "--port", str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip() if server.stdout else ""
        finally:
            server.terminate()


def call_of(callback: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The request for an entry of `/_dash-dependencies`, with the values of components by their id."""

    def filled(wire: dict[str, Any]) -> Any:
        if '["ALL"]' in wire["id"]:
            return []
        name = json.loads(wire["id"]) if wire["id"].startswith("{") else wire["id"]
        return {"id": name, "property": wire["property"], "value": values.get(wire["id"])}

    targets = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
    outputs = [dict(zip(("id", "property"), target.rsplit(".", 1), strict=True)) for target in targets]
    wires = {name: [filled(wire) for wire in callback[name]] for name in ("inputs", "state")}
    is_single = len(outputs) == 1 and not callback["output"].startswith("..")
    asked = {"output": callback["output"], "outputs": outputs[0] if is_single else outputs}
    return asked | wires | {"changedPropIds": []}


@dataclass
class Call:
    name: str
    seconds: float
    text: str

    @property
    def has_failed(self) -> bool:
        return '"type":"Alert"' in self.text

    @property
    def is_waiting(self) -> bool:
        return '"type":"Loader"' in self.text


class Visitor:
    def __init__(self, link: str) -> None:
        self.origin, secret = link.split("/sign-in?secret=")
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {secret}"
        listed = self.session.get(f"{self.origin}/_dash-dependencies").json()
        on_server = (callback for callback in listed if not callback.get("clientside_function"))
        self.callbacks = {callback["output"].strip(".").partition(".")[0]: callback for callback in on_server}

    def open(self, address: str) -> list[Call]:
        """The page, then each of its panels in turn."""
        url = urlsplit(address)
        values: dict[str, Any] = {"address": {"path": url.path, "search": url.query}}
        page = self.call("page", values)
        components = [props for props in _props(json.loads(page.text)) if "id" in props]
        for props in (props for props in components if isinstance(props["id"], dict)):
            values[json.dumps(props["id"], sort_keys=True, separators=(",", ":"))] = props.get("value")
        slots = [props["id"] for props in components if props.get("className") == "slot"]
        return [page, *(self.call(slot, values) for slot in slots)]

    def call(self, name: str, values: Mapping[str, Any]) -> Call:
        started = time.perf_counter()
        response = self.session.post(
            f"{self.origin}/_dash-update-component", json=call_of(self.callbacks[name], values)
        )
        response.raise_for_status()
        return Call(name, time.perf_counter() - started, response.text)


def _props(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "props" in value:
        yield value["props"]
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _props(item)
