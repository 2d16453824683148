"""Tasks on the packaged example: a question, a change, and a change with a setup."""

import json

QUESTION = {
    "version": 1,
    "id": "pages",
    "kind": "question",
    "prompt": 'How many pages has "The Salt Harbour"?',
    "answer": 312,
    "checks": [{"answer": 312}],
    "solution": [{"method": "GET", "target": "/books/1"}],
}
CHANGE = {
    "version": 1,
    "id": "retitle",
    "kind": "change",
    "prompt": "Retitle The Salt Harbour as: '''\"\"\"\\ {x} Ünï\n",
    "checks": [{"updated": "/books", "id": 1, "fields": {"title": "'''\"\"\"\\ {x} Ünï"}}],
    "solution": [{"method": "PATCH", "target": "/books/1", "json": {"title": "'''\"\"\"\\ {x} Ünï"}}],
}
WITH_SETUP = {
    "version": 1,
    "id": "smoke",
    "kind": "change",
    "prompt": "Author {saved:author} was entered by mistake. Remove the entry.",
    "setup": [
        {
            "method": "POST",
            "target": "/authors",
            "json": {"name": "Quentin Zzyzx", "country": "Malta", "born": 1950},
            "save": {"author": "/id"},
        }
    ],
    "checks": [{"deleted": "/authors", "id": "{saved:author}"}],
    "solution": [{"method": "DELETE", "target": "/authors/{saved:author}"}],
}


def write_tasks(path, rows=(QUESTION, CHANGE, WITH_SETUP)):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
