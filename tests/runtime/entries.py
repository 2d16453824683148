"""HAR entries, one line each."""

import base64
import json


def entry(line, answer=None, *, status=200, sent=None, text=None, data=None, media="application/json"):
    """`answer` is a JSON value; give `text` or `data` instead for other bodies, or nothing for a lost one."""
    method, target = line.split(" ", 1)
    request = {"method": method, "url": f"http://app.test{target}"}
    if sent is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
    content = {"mimeType": media}
    if data is not None:
        content |= {"text": base64.b64encode(data).decode(), "encoding": "base64"}
    elif text is not None or answer is not None:
        content["text"] = json.dumps(answer) if text is None else text
    return {"request": request, "response": {"status": status, "content": content}}


def graphql(document, variables, data):
    name = document.split()[1].partition("(")[0]
    sent = {"operationName": name, "query": document, "variables": variables}
    return entry("POST /graphql", {"data": data}, sent=sent)


def action(name, result):
    return entry(f"POST /api.php?action={name}&lang=en", result, sent={"text": "a"})


def rpc(method, params, result):
    sent = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return entry("POST /rpc", {"jsonrpc": "2.0", "id": 1, "result": result}, sent=sent)
