"""Short ways to write scenarios and to read their Evidence."""

import base64
import json
from pathlib import Path

from rea_env.capture.evidence import authenticate
from rea_env.capture.read import read_capture

FORMATS = Path(__file__).parents[1] / "formats"
EVERYTHING = {"request_body": True, "response_body": True, "header_values": True}
SECRET = {"source": "secret", "secret_id": "password"}


def memos(origin):
    """The frozen scenario, which uses every action."""
    text = (FORMATS / "scenario" / "memos.json").read_text("utf-8")
    return json.loads(text.replace("http://127.0.0.1:5230", origin))


def literal(value):
    return {"source": "literal", "value": value}


def request(step_id, path, method="GET", **more):
    return {"step_id": step_id, "action": "request", "method": method, "path": path, **more}


def scenario(url, *actions, **more):
    return {
        "browser": {"mode": "launch"},
        "start_url": {"url": url},
        "secrets": [{"secret_id": "password", "environment_variable": "APP_PASSWORD"}],
        "actions": list(actions) or [request("echo", "/api/echo")],
        "capture": {"events": ["network"], "network": EVERYTHING},
        **more,
    }


def exchanges(evidence):
    return read_capture(authenticate(json.loads(json.dumps(evidence)))).exchanges


def statuses(evidence):
    return [step["status"] for step in evidence["normalized_result"]["steps"]]


def whole_text(evidence):
    """Everything in the Evidence, with its bodies decoded."""
    bodies = [event.get("body", {}) for event in evidence["normalized_result"]["events"]["items"]]
    decoded = [base64.b64decode(body.get("content", "")).decode("utf-8", "replace") for body in bodies]
    return "\n".join([json.dumps(evidence), json.dumps(evidence, ensure_ascii=False), *decoded])
