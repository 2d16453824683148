"""A small recording whose parts a test can leave out or add to."""

import json

import rea_env
from rea_env.report.coverage import assess
from tests.runtime.entries import entry

OWNERS = [{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}, {"id": 3, "name": "Cy"}]
PETS = [
    {"id": 11, "name": "Rex", "owner_id": 1},
    {"id": 12, "name": "Tom", "owner_id": 2},
    {"id": 13, "name": "Kit", "owner_id": 1},
    {"id": 14, "name": "Pip", "owner_id": 3},
]
NEW_PET = {"id": 15, "name": "Moss", "owner_id": 2}

READS = [
    entry("GET /api/owners", OWNERS),
    entry("GET /api/owners/1", OWNERS[0]),
    entry("GET /api/pets", PETS),
    entry("GET /api/pets/11", PETS[0]),
    entry("GET /api/pets/12", PETS[1]),
]
MISSING_PET = entry("GET /api/pets/99", {"error": "no such pet"}, status=404)
CREATE = entry("POST /api/pets", NEW_PET, status=201, sent={"name": "Moss", "owner_id": 2})
CONFIRMATION = [entry("GET /api/pets/15", NEW_PET), entry("GET /api/pets", [*PETS, NEW_PET])]


def save(folder, entries):
    path = folder / "session.har"
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    return path


def load(folder, entries):
    return rea_env.load(save(folder, entries), require_state=False)


def tools(folder, entries):
    return {tool.name: tool for tool in assess(load(folder, entries)).tools}
