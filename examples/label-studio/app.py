"""Label Studio, as recorded. data/blanks.json holds the fixed values of each kind of new row."""

from xml.etree import ElementTree

from rea_env import App, Listing, Refuse

app = App(learned=False)
for name in ("users", "projects", "tasks", "annotations", "predictions", "blanks"):
    app.table(name, key="id")


def refuse(call, status, detail, **more):
    raise Refuse(
        status,
        {
            "id": str(call.uuid()),
            "status_code": status,
            "version": "1.23.2",
            "detail": detail,
            "exc_info": None,
            **more,
        },
    )


def reject(call, errors):
    refuse(call, 400, "Validation error", validation_errors=errors)


@app.invalid
def invalid(call, problems):
    errors = {}
    for name, problem in problems.items():
        if problem == "missing":
            errors[name] = ["This field is required."]
            if name in ("title", "result"):
                call.guess(f"{name} may be optional")
        elif problem == "type" and name in ("lead_time", "score"):
            errors[name] = ["A valid number is required."]
        else:
            return
    reject(call, errors)


def find(call, kind, id):
    if id not in call.table(kind):
        refuse(call, 404, f"No {kind[:-1].title()} matches the given query.")
    return call.table(kind)[id]


def paged(call, kind):
    page = call.list(call.table(kind))
    if "page" in page.invalid:
        call.guess("no invalid page was recorded")
        refuse(call, 404, "Invalid page.")
    return page


def now(call):
    return call.now.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def add(call, kind, **fields):
    table = call.table(kind)
    return table.add({**call.table("blanks")[kind], "id": table.next_id(), "created_at": now(call), **fields})


def without(row, names):
    return {k: v for k, v in row.items() if k not in names.split()}


def drop(call, kinds, **owner):
    for kind in kinds:
        for row in list(call.table(kind).where(**owner)):
            del call.table(kind)[row["id"]]


@app.get("/api/current-user/whoami")
def get_current_user(call):
    """Get the signed-in user and their permissions."""
    return call.table("users")[1]


@app.get("/api/users/")
def list_users(call):
    """List users."""
    return [without(u, "permissions") for u in call.table("users").values()]


def counters(call, id):
    tasks, notes = call.table("tasks").where(project=id), call.table("annotations").where(project=id)
    useful = [a for a in notes if not a["ground_truth"]]
    return {
        "task_number": len(tasks),
        "finished_task_number": sum(t["is_labeled"] for t in tasks),
        "num_tasks_with_annotations": len({a["task"] for a in useful}),
        "useful_annotation_number": len(useful),
        "ground_truth_number": sum(a["ground_truth"] for a in notes),
        "skipped_annotations_number": 0,
        "total_annotations_number": len(notes),
        "total_predictions_number": len(call.table("predictions").where(project=id)),
    }


def show_project(call, row):
    counts, notes = counters(call, row["id"]), call.table("annotations").where(project=row["id"])
    done = len({a["task"] for a in notes})
    if done != len(notes) or done != counts["finished_task_number"]:
        call.guess("counters unproven for overlap")
    return {**row, **counts, "queue_total": counts["task_number"], "queue_done": done}


def parse_config(call, config):
    try:
        view = ElementTree.fromstring(config)
    except ElementTree.ParseError:
        call.guess("no malformed label_config was recorded")
        reject(call, {"label_config": ["Invalid XML."]})
    parsed, weights = {}, {}
    for tag in view.iter("Choices"):
        labels = [c.get("value") for c in tag]
        inputs = [
            {"type": t.tag, "valueType": None, "value": t.get("value", "").lstrip("$")}
            for t in view.iter()
            if t.get("name") == tag.get("toName")
        ]
        parsed[tag.get("name")] = {
            "type": "Choices",
            "to_name": [tag.get("toName")],
            "inputs": inputs,
            "labels": labels,
            "labels_attrs": {c.get("value"): c.attrib for c in tag},
        }
        weights[tag.get("name")] = {"overall": 1.0, "type": "Choices", "labels": dict.fromkeys(labels, 1.0)}
    if [t.tag for t in view] != ["Text", "Choices"] or [len(p["inputs"]) for p in parsed.values()] != [1]:
        call.guess("unrecorded kind of label_config")
    return {
        "parsed_label_config": parsed,
        "control_weights": weights,
        "config_has_control_tags": bool(parsed),
    }


def take_project(call):
    sent = call.take(
        title=str,
        description="",
        label_config="<View></View>",
        color="#FFFFFF",
        maximum_annotations=1,
        expert_instruction="",
        show_instruction=False,
        show_skip_button=True,
    )
    if "title" in sent and len(sent["title"]) < 3:
        reject(call, {"title": ["Ensure this field has at least 3 characters."]})
    if "label_config" in sent:
        sent.update(parse_config(call, sent["label_config"]))
    return sent


@app.get(
    "/api/projects/",
    listing=Listing(
        filters={"title": "title contains", "ids": "id in"},
        sort="ordering",
        order="-id",
        page="page",
        size="page_size",
        default_size=30,
        links="django",
    ),
)
def list_projects(call):
    """List projects, newest first."""
    page = paged(call, "projects")
    return {
        "count": page.total,
        "next": page.next_url,
        "previous": page.previous_url,
        "results": [show_project(call, p) for p in page.rows],
    }


@app.post("/api/projects/", status=201)
def create_project(call):
    """Create a project."""
    row = add(call, "projects", **take_project(call))
    return {**show_project(call, row), **dict.fromkeys(counters(call, row["id"]))}


@app.patch("/api/projects/{id}/")
def update_project(call, id: int):
    """Change a project."""
    row, sent = find(call, "projects", id), take_project(call)
    if call.table("tasks").where(project=id) and any(
        sent.get(k, row[k]) != row[k] for k in ("label_config", "maximum_annotations")
    ):
        call.guess("effect on existing tasks unknown")
    row.update(sent)
    return show_project(call, row)


LIST_ONLY = (
    "drafts annotators annotations_results predictions_results storage_filename annotations_ids "
    "predictions_model_versions"
)


def children(call, task):
    return {kind: call.table(kind).where(task=task["id"]) for kind in ("annotations", "predictions")}


def written_task(row):
    return {**without(row, LIST_ONLY), "updated_by": 1 if row["updated_by"] else None}


def show_task(call, row):
    notes, guesses = children(call, row).values()
    if len(notes) > 1 or len(guesses) > 1:
        call.guess("several results on a task unrecorded")
    user = {
        k: call.table("users")[1][k] for k in ("id", "first_name", "last_name", "avatar", "email", "initials")
    }
    times = [a["lead_time"] for a in notes if a["lead_time"] is not None]
    return {
        **row,
        "predictions": guesses,
        "annotations": [{**a, "completed_by": user} for a in notes],
        "annotators": [1] if notes else [],
        "annotations_ids": ",".join(str(a["id"]) for a in notes),
        "predictions_model_versions": ",".join(p["model_version"] or "" for p in guesses),
        "predictions_score": None,
        "completed_at": notes[-1]["created_at"] if notes and row["is_labeled"] else None,
        "avg_lead_time": sum(times) / len(times) if times else None,
        "draft_exists": False,
    }


def touch(call, id):
    task = call.table("tasks")[id]
    notes, guesses = children(call, task).values()
    task.update(
        total_annotations=len(notes),
        total_predictions=len(guesses),
        is_labeled=len(notes) >= task["overlap"],
        updated_at=now(call),
        updated_by=[{"user_id": 1}],
    )


def check_data(call, project, data):
    if any(
        not isinstance(data.get(i["value"]), str)
        for c in project["parsed_label_config"].values()
        for i in c["inputs"]
    ):
        call.guess("data does not fit label_config")


@app.get(
    "/api/tasks/",
    listing=Listing(
        filters={"project": "project"}, order="id", page="page", size="page_size", default_size=100
    ),
)
def list_tasks(call):
    """List a project's tasks."""
    page, project = paged(call, "tasks"), call.query.get("project")
    if not project or project not in call.table("projects"):
        call.guess("tasks were only listed for an existing project")
        if project:
            find(call, "projects", project)
    return {
        **{k: sum(t[k] for t in page.matches) for k in ("total_annotations", "total_predictions")},
        "total": page.total,
        "tasks": page.rows,
    }


@app.post("/api/tasks/", status=201)
def create_task(call):
    """Create a task in a project."""
    sent = call.take(project=call.table("projects"), data=dict, meta={})
    project = call.table("projects")[sent["project"]]
    check_data(call, project, sent["data"])
    if project["maximum_annotations"] != 1:
        call.guess("overlap is assumed to follow maximum_annotations")
    last = max((t["inner_id"] for t in call.table("tasks").where(project=project["id"])), default=1)
    return written_task(
        add(
            call,
            "tasks",
            **sent,
            updated_at=now(call),
            inner_id=last + 1,
            overlap=project["maximum_annotations"],
        )
    )


@app.patch("/api/tasks/{id}/")
def update_task(call, id: int):
    """Change a task's data or meta."""
    row = find(call, "tasks", id)
    row.update(call.take(data=dict, meta={}), updated_at=now(call))
    check_data(call, call.table("projects")[row["project"]], row["data"])
    return {**written_task(row), **children(call, row)}


RULES = {
    "annotations": {"result": list, "lead_time": (None, float), "ground_truth": False},
    "predictions": {"result": list, "score": (None, float), "model_version": ""},
}


def check_result(call, row):
    config = call.table("projects")[row["project"]]["parsed_label_config"]
    if row["result"] not in [
        [{"from_name": k, "to_name": c["to_name"][0], "type": "choices", "value": {"choices": [v]}}]
        for k, c in config.items()
        for v in c["labels"]
    ]:
        call.guess("unrecorded kind of result")


def add_result(call, kind, task, sent):
    row = add(call, kind, **{**sent, "task": task["id"]}, project=task["project"], updated_at=now(call))
    touch(call, task["id"])
    check_result(call, row)
    return row


@app.get("/api/tasks/{id}/annotations/")
def list_annotations(call, id: int):
    """List a task's annotations."""
    return call.table("annotations").where(task=find(call, "tasks", id)["id"])


@app.post("/api/tasks/{id}/annotations/", status=201)
def create_annotation(call, id: int):
    """Annotate a task."""
    return add_result(call, "annotations", find(call, "tasks", id), call.take(**RULES["annotations"]))


@app.get(
    "/api/predictions/", listing=Listing(filters={"project": "project", "task": "task"}, order="project,id")
)
def list_predictions(call):
    """List predictions."""
    rows = call.list(call.table("predictions")).rows
    if any(v not in call.table(k + "s") for k in ("task", "project") for v in call.query.getlist(k)):
        call.guess("a missing task or project may be refused")
    if rows != sorted(rows, key=lambda p: p["task"]):
        call.guess("the recorded order fits both project and task")
    return rows


@app.post("/api/predictions/", status=201)
def create_prediction(call):
    """Add a prediction to a task."""
    sent = call.take(task=call.table("tasks"), **RULES["predictions"])
    return add_result(call, "predictions", call.table("tasks")[sent["task"]], sent)


def item_routes(kind):
    def get(call, id: int):
        row = find(call, kind, id)
        return {"projects": show_project, "tasks": show_task}.get(kind, lambda _, r: r)(call, row)

    def update(call, id: int):
        row = find(call, kind, id)
        row.update(call.take(**RULES[kind]), updated_at=now(call))
        touch(call, row["task"])
        check_result(call, row)
        return row

    def delete(call, id: int):
        row = find(call, kind, id)
        del call.table(kind)[id]
        if kind in RULES:
            touch(call, row["task"])
        else:
            drop(call, [*RULES, "tasks"] if kind == "projects" else RULES, **{kind[:-1]: id})

    for route, handler, status in [(app.get, get, 200), (app.delete, delete, 204)] + [
        (app.patch, update, 200)
    ] * (kind in RULES):
        handler.__doc__ = f"{handler.__name__.title()} one {kind[:-1]}."
        route(f"/api/{kind}/{{id}}/", status=status, name=f"{handler.__name__}_{kind[:-1]}")(handler)


for kind in ("projects", "tasks", *RULES):
    item_routes(kind)
