"""Each piece of advice is checked by following it: the gap must then be gone."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import rea_env
from rea_env import files
from rea_env.model.plans import Withheld
from rea_env.report.advice import advise, foremost
from rea_env.report.coverage import Step, assess, coverage_evidence
from rea_env.report.reasons import why_and_remedy
from tests.recordings import CORPUS
from tests.report import pets
from tests.report.pets import CONFIRMATION, CREATE, MISSING_PET, READS
from tests.runtime.entries import entry

SAMPLE = Path(__file__).parents[1] / "formats" / "coverage" / "pets.json"


def gaps(tool):
    return {gap.kind: gap.record_next for gap in tool.gaps}


def test_an_unconfirmed_write_is_withheld_until_it_is_read_back(tmp_path):
    before = pets.tools(tmp_path, [*READS, CREATE])["post_pets"]
    assert (before.answers, before.reason) == ("withheld", "unconfirmed")
    assert "record 5" in before.why
    assert gaps(before)["withheld"].startswith("After POST /api/pets, read the pet again")

    after = pets.tools(tmp_path, [*READS, CREATE, *CONFIRMATION])["post_pets"]
    assert (after.answers, after.reason) == ("state", None)
    assert after.why == "Creates a pet; confirmed by records 6 and 7."


def test_a_missing_404_is_a_gap_until_one_is_recorded(tmp_path):
    before = pets.tools(tmp_path, READS)["get_pets_by_id"]
    assert "a pet that does not exist" in gaps(before)["no-missing-answer"]
    assert "no-missing-answer" not in gaps(pets.tools(tmp_path, [*READS, MISSING_PET])["get_pets_by_id"])


def test_a_required_member_is_a_gap_until_its_refusal_is_recorded(tmp_path):
    session = [*READS, CREATE, *CONFIRMATION]
    refusal = entry("POST /api/pets", {"error": "name is required"}, status=422, sent={"owner_id": 1})
    assert "without name" in gaps(pets.tools(tmp_path, session)["post_pets"])["no-refusal"]
    assert "name" not in gaps(pets.tools(tmp_path, [*session, refusal])["post_pets"]).get("no-refusal", "")


def test_parents_whose_lists_were_never_read_are_named(tmp_path):
    def notes(owner):
        listed = [{"id": owner * 100 + n, "text": f"note {owner}{n}"} for n in (1, 2)]
        return entry(f"GET /api/owners/{owner}/notes", listed)

    before = pets.tools(tmp_path, [*READS, notes(1), notes(2)])["get_owners_notes_by_id"]
    assert gaps(before)["unread-lists"].endswith("for each owner; the ids still to read are 3.")
    after = pets.tools(tmp_path, [*READS, notes(1), notes(2), notes(3)])["get_owners_notes_by_id"]
    assert "unread-lists" not in gaps(after)


def test_entities_that_only_a_total_counts_are_a_gap(tmp_path):
    def page(number):
        listed = pets.PETS[number * 2 - 2 : number * 2]
        return entry(f"GET /api/pets?page={number}&limit=2", {"total": 4, "items": listed})

    assert "unlisted-entities" in gaps(pets.tools(tmp_path, [page(1), READS[3]])["get_pets"])
    assert "unlisted-entities" not in gaps(pets.tools(tmp_path, [page(1), page(2), READS[3]])["get_pets"])


def test_a_field_that_nothing_explains_is_named(tmp_path):
    stock = [pet | {"rank": rank} for pet, rank in zip(pets.PETS, (40, 7, 93, 18), strict=True)]
    session = [entry("GET /api/pets", stock)]
    for made in ({"id": 15, "name": "Moss", "rank": 61}, {"id": 16, "name": "Fern", "rank": 25}):
        session += [entry("POST /api/pets", made, status=201, sent={"name": made["name"]})]
        session += [entry(f"GET /api/pets/{made['id']}", made)]
    assert "rank" in gaps(pets.tools(tmp_path, session)["post_pets"])["guessed-fields"]


def test_a_call_that_was_never_allowed_asks_for_a_sign_in(tmp_path):
    denied = entry("POST /api/pets", {"error": "forbidden"}, status=403, sent={"name": "Moss"})
    tool = pets.tools(tmp_path, [*READS, denied])["post_pets"]
    assert (tool.answers, tool.reason) == ("withheld", "no-call")
    assert gaps(tool)["withheld"].startswith("Sign in")


def test_advice_leads_with_what_the_user_worked_on():
    environment = rea_env.load(CORPUS / "directus" / "browser.har.gz")
    first = foremost(assess(environment).advice)[:6]
    assert len(first) == 6
    assert all("_items_" in step.tools[0] for step in first)


def test_a_list_that_was_always_empty_asks_for_entries(tmp_path):
    environment = pets.load(tmp_path, [entry("GET /api/toys", {"data": []})])
    withheld = Withheld("list-differs", False)
    why, remedy = why_and_remedy(
        environment.manifest.tools[0], withheld, "toy", environment.capture.exchanges
    )
    assert why == "Its list was empty in every answer (record 0)."
    assert remedy.startswith("Put a few entries")


def test_without_a_state_every_tool_replays_for_one_reason(tmp_path):
    environment = pets.load(tmp_path, [CREATE, entry("DELETE /api/pets/11", {})])
    coverage = assess(environment)
    assert coverage.summary == {"state": 0, "replay": 2, "withheld": 0}
    assert [len(step.tools) for step in coverage.advice] == [2]
    assert advise(environment)[-1] == str(environment.world.unavailable)


@pytest.mark.parametrize(("reason", "words"), [("learner-fault", "fault in rea-env"), ("new", "no plan")])
def test_reasons_that_no_recording_causes_have_words(tmp_path, reason, words):
    environment = pets.load(tmp_path, READS)
    tool = replace(environment.manifest.tools[0], path_template="/api/{braces}")
    why, remedy = why_and_remedy(tool, Withheld(reason, False), "pet", environment.capture.exchanges)
    assert words in why
    assert "GET /api/{braces}" in remedy


def test_advice_starts_with_what_is_withheld(tmp_path):
    assert advise(pets.load(tmp_path, [*READS, CREATE]))[0].startswith("After POST /api/pets")


def test_one_kind_of_gap_does_not_crowd_out_the_others():
    steps = [Step("unread-lists", str(n), []) for n in range(5)] + [Step("no-refusal", "last", [])]
    assert [step.record_next for step in foremost(steps, 3)] == ["0", "1", "last"]


def test_the_report_follows_the_choice_of_tools(tmp_path):
    coverage = assess(rea_env.load(pets.save(tmp_path, READS), exclude=["*owners*"]))
    assert [tool.name for tool in coverage.tools] == ["get_pets", "get_pets_by_id"]


def shape(value):
    if type(value) is dict:
        return {name: shape(member) for name, member in value.items()}
    return [shape(value[0])] if type(value) is list and value else type(value).__name__


def test_the_view_keeps_the_shape_of_its_frozen_sample(tmp_path):
    frozen = files.read_evidence(SAMPLE)
    environment = pets.load(tmp_path, [*READS, CREATE])
    fresh = json.loads(json.dumps(coverage_evidence(environment.capture, environment.manifest)))
    assert shape(fresh["normalized_result"]) == shape(frozen["normalized_result"])
