"""Work that finishes later, and writes whose request bodies the recorder lost: a few lines mend each."""

from pathlib import Path

from rea_env.cli.main import run
from tests.folders import load_folder

CASES = Path(__file__).parent / "cases"

EXPORTS = '''
app = App()

@app.post("/api/exports", status=202)
def start_export(call):
    """Start an export, which takes a moment."""
    exports = call.table("exports")
    job = {"id": exports.next_id(), "format": call.json.get("format"), "state": "queued", "rows": None}
    exports.add(job)
    return Reply(202, job, {"Location": f"/api/exports/{job['id']}"})

@app.get("/api/exports/{id}")
def get_export(call, id: int):
    """An export moves on each time that it is polled."""
    job = call.table("exports").get(id)
    if job is None:
        call.guess("the refusal's wording")
        raise Refuse(404, {})
    job.update({"state": "running"} if job["state"] == "queued" else {"state": "finished", "rows": 40})
    return job
'''

MACHINES = """
app = App()
app.table("boots")

@app.post("/v2/machines", status=202)
def create_machine(call):
    machines = call.table("machines")
    sent = {name: call.json.get(name) for name in ("hostname", "size")}
    machine = machines.add({"id": machines.next_id(), **sent, "status": "provisioning"})
    call.table("boots").add({"id": machine["id"], "polls": 0})
    return {"machine": machine}

@app.get("/v2/machines/{id}")
def get_machine(call, id: int):
    if boot := call.table("boots").get(id):
        boot["polls"] += 1
        if boot["polls"] == 3:
            call.table("machines")[id]["status"] = "active"
            del call.table("boots")[id]
    return call.learned()
"""

PLANTS = """
app = App()

def sent(call):
    return {name: call.json[name] for name in ("name", "bed", "height") if name in call.json}

@app.post("/api/plants", status=201)
def plant(call):
    return call.table("plants").add({"id": call.table("plants").next_id(), **sent(call)})

@app.patch("/api/plants/{id}")
def change_plant(call, id: int):
    if id not in call.table("plants"):
        raise Refuse(404, {"error": "not found"})
    call.table("plants")[id].update(sent(call))
    return call.table("plants")[id]
"""

BOATS = """
app = App()

def stored(call, id):
    call.table("boats")[id] = {name: call.json.get(name) for name in ("label", "dock", "seats")}
    return call.table("boats")[id]

@app.post("/v1/boats", status=201)
def add_boat(call):
    return stored(call, call.table("boats").next_id())

@app.put("/v1/boats/{id}")
def replace_boat(call, id: int):
    if id not in call.table("boats"):
        raise Refuse(404, {"error": "not found"})
    return stored(call, id)
"""


def checked(path, code, recording):
    episode = load_folder(path, code, recording=recording).episode()
    assert run(["check", str(path)]) == 0
    return episode


def test_a_job_finishes_after_two_polls(tmp_path):
    episode = checked(tmp_path, EXPORTS, CASES.parents[2] / "examples" / "exports.har")
    started = episode.request("POST", "/api/exports", json={"format": "ods"})
    assert (started.status, dict(started.headers)["location"]) == (202, "/api/exports/3")
    polls = [episode.request("GET", "/api/exports/3").body for _ in range(3)]
    assert [(job["format"], job["state"]) for job in polls] == [
        ("ods", "running"),
        *[("ods", "finished")] * 2,
    ]


def test_a_machine_is_active_at_the_third_poll(tmp_path):
    episode = checked(tmp_path, MACHINES, CASES / "job-polling-2.har.gz")
    episode.request("POST", "/v2/machines", json={"hostname": "fir", "size": "small"})
    polls = [episode.request("GET", "/v2/machines/34").body["machine"] for _ in range(4)]
    assert [machine["status"] for machine in polls] == ["provisioning"] * 2 + ["active"] * 2
    assert {machine["hostname"] for machine in polls} == {"fir"}


def test_a_write_whose_body_was_damaged_stores_what_is_sent(tmp_path):
    episode = checked(tmp_path, PLANTS, CASES / "lost-request-body.har.gz")
    assert episode.call("plant", {"body": {"name": "Rue", "bed": "north", "height": 55}}).status == 201
    episode.request("PATCH", "/api/plants/4", json={"height": 44})
    plants = episode.request("GET", "/api/plants").body
    assert [(one["name"], one["height"]) for one in plants[3:]] == [("Kerbel grün", 44), ("Rue", 55)]


def test_a_write_whose_body_was_left_out_stores_what_is_sent(tmp_path):
    episode = checked(tmp_path, BOATS, CASES / "lost-request-body-2.har.gz")
    episode.request("POST", "/v1/boats", json={"label": "Dunlin", "dock": "C", "seats": 9})
    episode.request("PUT", "/v1/boats/104", json={"label": "Little Coot", "dock": "C", "seats": 1})
    docked = episode.request("GET", "/v1/boats?dock=C").body
    assert ([boat["label"] for boat in docked["items"]], docked["total"]) == (["Little Coot", "Dunlin"], 2)
