"""verifiers' own commands, with its chat harness, against a scripted model on loopback."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


@pytest.fixture
def model_url(script):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            last = request["messages"][-1]
            message = {"role": "assistant", "content": "312" if '"pages":312' in str(last) else "Done."}
            if last["role"] == "user":
                [(name, arguments)] = script(last["content"])
                function = {"name": name, "arguments": json.dumps(arguments)}
                message |= {
                    "content": None,
                    "tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}],
                }
            reason = "tool_calls" if last["role"] == "user" else "stop"
            choices = [{"index": 0, "delta": message, "finish_reason": reason}]
            reply = {
                "id": "1",
                "object": "chat.completion.chunk",
                "created": 0,
                "model": "m",
                "choices": choices,
            }
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def run(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_documented_evaluation(documented, model_url):
    Path("my_tasks.py").write_text(documented("verifiers", "python"))
    model = f"--model m --client.base-url {model_url} --client.api-key-var SCRIPTED_KEY --output-dir out"
    said = run(f"SCRIPTED_KEY=none {documented('verifiers', 'sh').strip()} {model}")
    [written] = Path("out").rglob("traces.jsonl")
    traces = [trace for line in written.read_text().splitlines() for trace in json.loads(line)["traces"]]
    assert [trace["errors"] for trace in traces] == [[]] * 3
    outcomes = {
        t["task"]["data"]["id"]: (t["rewards"]["reward"]["score"], t["agent"]["trainable"]) for t in traces
    }
    assert outcomes == {"reprice": (1, True), "pages": (1, True), "discard": (0, False)}, said


def test_validation_proves_each_task(documented):
    Path("my_tasks.py").write_text(documented("verifiers", "python"))
    flags = "--taskset.task.source my-env --taskset.task.tasks tasks.jsonl --runtime.type subprocess"
    said = run(f"PYTHONPATH=. vf-validate my_tasks {flags} --only-gold --no-rich --output-dir out")
    [written] = Path("out").rglob("results.jsonl")
    assert [json.loads(line)["valid"] for line in written.read_text().splitlines()] == [True] * 3, said
