"""Small HARs to scrub."""

import json

from rea_env.scrub.capture import scrub_file

TOKEN = "9f8Kq2LmZx7Rt4Vb1Nc6Hs3D"


def pairs(members):
    return [{"name": name, "value": value} for name, value in members.items()]


def text_of(body):
    return body if isinstance(body, str) else json.dumps(body)


def entry(
    target="/api/things", answer=None, *, sent=None, status=200, headers=(), answer_headers=(), content=()
):
    request = {"method": "GET", "url": f"http://app.test{target}", "headers": pairs(dict(headers))}
    if sent is not None:
        request.update(method="POST", postData={"text": text_of(sent)})
    stored = {"mimeType": "application/json", "text": text_of(answer or {}), **dict(content)}
    response = {"status": status, "headers": pairs(dict(answer_headers)), "content": stored}
    return {"request": request, "response": response}


def write(folder, *entries):
    path = folder / "in.har"
    path.write_text(json.dumps({"log": {"entries": list(entries)}}))
    return path


def scrubbed_entries(folder, *entries, secrets=()):
    return json.loads(scrub_file(write(folder, *entries), secrets).data)["log"]["entries"]


def answer_of(scrubbed):
    return json.loads(scrubbed["response"]["content"]["text"])
