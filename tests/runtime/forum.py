"""A small application, in the most naive form. It makes a capture, and is the oracle for what was learned.

A topic embeds its author and counts its comments, which live beneath it.
"""

import copy
import json

from tests.runtime.entries import entry

NOT_FOUND = 404, {"error": "Not found"}


class Forum:
    def __init__(self):
        names = ["Ada", "Bruno", "Chen"]
        self.users = {n: {"id": n, "name": name} for n, name in enumerate(names, 1)}
        titles = [("Welcome", 2), ("Rules", 1), ("Meetup", 3), ("Ideas", 1)]
        self.topics = {n: {"title": title, "author": by} for n, (title, by) in enumerate(titles, 11)}
        texts = [
            (11, "Hello"),
            (11, "Hi there"),
            (11, "Thanks"),
            (12, "Agreed"),
            (13, "When?"),
            (13, "Where?"),
        ]
        self.comments = {n: {"topic": on, "text": text} for n, (on, text) in enumerate(texts, 101)}
        self.last = {"topics": 14, "comments": 106}
        self.settings = {"theme": "light", "motto": "Be kind"}

    def topic(self, number):
        held = self.topics[number]
        count = sum(comment["topic"] == number for comment in self.comments.values())
        author = self.users[held["author"]]
        return {"id": number, "title": held["title"], "author": author, "comment_count": count}

    def comment(self, number):
        return {"id": number, "text": self.comments[number]["text"]}

    def request(self, method, target, body=None):
        parts = [int(part) if part.isdigit() else part for part in target.split("/")[2:]]
        return copy.deepcopy(self._answer(method, parts, body))

    def _answer(self, method, parts, body):
        match method, parts:
            case "GET", ["settings"]:
                return 200, self.settings
            case "PATCH", ["settings"]:
                self.settings |= body
                return 200, self.settings
            case "GET", ["users"]:
                return 200, list(self.users.values())
            case "GET", ["topics"]:
                return 200, [self.topic(number) for number in self.topics]
            case "POST", ["topics"]:
                self.last["topics"] += 1
                self.topics[self.last["topics"]] = {"title": body["title"], "author": body["author_id"]}
                return 201, self.topic(self.last["topics"])
            case _, ["users", number] if number in self.users:
                self.users[number] |= body or {}
                return 200, self.users[number]
            case _, ["topics", number, *rest] if number in self.topics:
                return self._on_topic(method, number, rest, body)
        return NOT_FOUND

    def _on_topic(self, method, topic, rest, body):
        own = [number for number, comment in self.comments.items() if comment["topic"] == topic]
        match method, rest:
            case "DELETE", []:
                del self.topics[topic]
                for number in own:
                    del self.comments[number]
                return 200, {}
            case _, []:
                self.topics[topic] |= body or {}
                return 200, self.topic(topic)
            case "GET", ["comments"]:
                return 200, [self.comment(number) for number in own]
            case "POST", ["comments"]:
                self.last["comments"] += 1
                self.comments[self.last["comments"]] = {"topic": topic, "text": body["text"]}
                return 201, self.comment(self.last["comments"])
            case "DELETE", ["comments", number] if number in own:
                del self.comments[number]
                return 200, {}
        return NOT_FOUND


SESSION = """
GET /api/settings
GET /api/users
GET /api/users/1
GET /api/users/2
GET /api/users/9
GET /api/topics
GET /api/topics/11
GET /api/topics/12
GET /api/topics/99
GET /api/topics/11/comments
GET /api/topics/12/comments
GET /api/topics/13/comments
GET /api/topics/14/comments
GET /api/topics/99/comments
POST /api/topics {"title": "Books", "author_id": 3}
GET /api/topics/15
POST /api/topics {"title": "Films", "author_id": 2}
GET /api/topics
POST /api/topics/12/comments {"text": "Noted"}
GET /api/topics/12/comments
POST /api/topics/15/comments {"text": "First"}
GET /api/topics/15/comments
GET /api/topics
PATCH /api/topics/13 {"title": "Spring meetup"}
GET /api/topics/13
PATCH /api/users/1 {"name": "Adaeze"}
GET /api/users/1
GET /api/topics
DELETE /api/topics/11/comments/102
GET /api/topics/11/comments
DELETE /api/topics/11/comments/999
GET /api/topics/11
DELETE /api/topics/16
GET /api/topics/16
GET /api/topics
PATCH /api/settings {"theme": "dark"}
GET /api/settings
"""


def capture():
    """The session as a HAR file's text, with one read and one write that nothing can explain."""
    forum = Forum()
    entries = [
        entry(f"GET /api/ranking?by={by}", data=b"\xf5" * n, media="image/png")
        for n, by in enumerate(["age", "size", "name"], 1)
    ]
    for line in SESSION.strip().splitlines():
        method, target, *text = line.split(" ", 2)
        sent = json.loads(text[0]) if text else None
        status, body = forum.request(method, target, sent)
        entries.append(entry(f"{method} {target}", body, status=status, sent=sent))
    entries.append(entry("POST /api/reindex", {"started": True}, sent={"full": True}))
    return json.dumps({"log": {"entries": entries}})
