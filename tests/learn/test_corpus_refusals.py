"""Each write that a session shows refused, sent again with other values that break the same rule."""

import pytest

from tests.learn.test_corpus import environment

FIRST_POST = ("GET", "/ghost/api/admin/posts/", None, lambda body: body["posts"][0]["id"])
FIRST_JOB = ("GET", "/jobs/_all_docs", None, lambda body: body["rows"][0]["id"])
OLD_REVISION = "1-" + "0" * 32
GHOST, MLFLOW, FERRY = "/ghost/api/admin", "/api/2.0/mlflow", "/api/v1/repos/mira/ferry-booking"

REFUSALS = [
    ("directus", "POST", "/items/categories", {"name": "Coffee"}, 400),
    ("directus", "POST", "/items/products", {"sku": "X-1", "stock": 2}, 400),
    ("directus", "POST", "/items/customers", {"name": "Other", "email": "odile@example.com"}, 400),
    ("directus", "POST", "/items/orders", {"customer": 2, "product": 3, "note": "Soon"}, 400),
    ("ghost", "POST", f"{GHOST}/tags/", {"tags": [{"accent_color": "#112233"}]}, 422),
    ("ghost", "POST", f"{GHOST}/labels/", {"labels": [{"name": "Founding reader"}]}, 422),
    ("ghost", "POST", f"{GHOST}/posts/", {"posts": [{"featured": True}]}, 422),
    ("ghost", "POST", f"{GHOST}/members/", {"members": [{"email": "anders@example.com", "name": "A"}]}, 422),
    (
        "ghost",
        "PUT",
        f"{GHOST}/posts/{{}}/",
        {"posts": [{"title": "T", "updated_at": "2020-01-01T00:00:00.000Z"}]},
        409,
        FIRST_POST,
    ),
    ("gitea", "POST", "/api/v1/user/repos", {"name": "harbour-docs", "private": True}, 409),
    ("gitea", "POST", f"{FERRY}/labels", {"name": "other", "description": "No colour"}, 422),
    ("gitea", "POST", f"{FERRY}/milestones", {"title": "Later", "due_on": "next week"}, 422),
    ("gitea", "POST", f"{FERRY}/issues", {"body": "Untitled", "labels": [7]}, 422),
    ("gitea", "POST", f"{FERRY}/issues/2/comments", {}, 422),
    (
        "mailpit",
        "POST",
        "/api/v1/send",
        {"To": [{"Email": "a@example.com"}], "Subject": "S", "Text": "T"},
        400,
    ),
    ("mailpit", "PUT", "/api/v1/tags/billing", {"Name": ""}, 400),
    ("mlflow", "POST", f"{MLFLOW}/experiments/create", {"name": "ticket-routing"}, 400),
    (
        "mlflow",
        "POST",
        f"{MLFLOW}/runs/create",
        {"experiment_id": "77", "run_name": "r", "start_time": 1767261600000},
        404,
    ),
    (
        "mlflow",
        "POST",
        f"{MLFLOW}/registered-models/create",
        {"name": "churn-classifier", "description": "D"},
        400,
    ),
    ("mlflow", "POST", f"{MLFLOW}/model-versions/create", {"name": "ticket-router", "description": "D"}, 400),
    ("pouchdb-server", "PUT", "/customers/anders", {"name": "A", "_rev": OLD_REVISION}, 409),
    ("pouchdb-server", "PUT", "/customers/harriet", {"name": "H"}, 409),
    ("pouchdb-server", "PUT", "/parts/derailleur", {"name": "D", "_rev": OLD_REVISION}, 409),
    ("pouchdb-server", "PUT", "/parts/brake-cable", {"name": "B"}, 409),
    ("pouchdb-server", "PUT", "/jobs/{}", {"title": "T", "_rev": OLD_REVISION}, 409, FIRST_JOB),
    ("pouchdb-server", "POST", "/jobs", {"customer": "maren", "status": "open"}, 403),
    ("prefect", "POST", "/api/flows/", {"labels": {"team": "ops"}}, 422),
    ("prefect", "POST", "/api/deployments/", {"name": "other", "tags": ["prod"]}, 422),
    ("prefect", "POST", "/api/variables/", {"name": "dry_run", "value": True}, 409),
    ("prefect", "POST", "/api/work_pools/", {"name": "ml-pool", "type": "process"}, 409),
    ("prefect", "POST", "/api/v2/concurrency_limits/", {"name": "other", "active": False}, 422),
    ("redmine", "POST", "/projects.json", {"project": {"name": "Other", "identifier": "mobile-app"}}, 422),
    ("redmine", "POST", "/projects/1/versions.json", {"version": {"name": "2.0"}}, 422),
    ("redmine", "POST", "/issues.json", {"issue": {"project_id": 2, "tracker_id": 2}}, 422),
    ("redmine", "POST", "/time_entries.json", {"time_entry": {"issue_id": 5, "activity_id": 8}}, 422),
]
GRAPHQL_REFUSALS = [
    ("create_project", {"name": "default"}),
    ("create_dataset", {"name": "support-faq", "description": "Again"}),
    ("create_dataset", {"metadata": {"owner": "yuki"}}),
    ("create_dataset_label", {"name": "draft", "color": "#123456"}),
    (
        "add_examples_to_dataset",
        {"datasetId": "RGF0YXNldDoy", "examples": [{"input": {"q": "?"}, "metadata": {}}]},
    ),
]
UNCHANGED = {"created": [], "updated": [], "deleted": [], "documents": []}


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda refusal: " ".join(refusal[:3]))
def test_the_application_refuses_and_nothing_changes(refusal):
    application, method, target, body, status, *lookups = refusal
    episode = environment(application).episode()
    for read, path, sent, pick in lookups:
        target = target.format(
            pick(episode.request(read, path, **({} if sent is None else {"json": sent})).body)
        )
    answer = episode.request(method, target, json=body)
    assert (answer.status, answer.source) == (status, "state")
    assert episode.diff() == UNCHANGED


@pytest.mark.parametrize(("operation", "sent"), GRAPHQL_REFUSALS)
def test_a_refusal_under_status_200_changes_nothing(operation, sent):
    episode = environment("phoenix").episode()
    answer = episode.call(f"post_graphql_{operation}", {"input": sent})
    assert (answer.status, answer.body["data"], bool(answer.body["errors"])) == (200, None, True)
    assert episode.diff() == UNCHANGED


def test_a_refusal_quotes_this_calls_value():
    answer = (
        environment("prefect")
        .episode()
        .request("POST", "/api/variables/", json={"name": "dry_run", "value": 1})
    )
    assert answer.body == {"detail": "A variable with the name 'dry_run' already exists."}
