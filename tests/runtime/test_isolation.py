"""Interleaved episodes and forks, held against deep copies of the naive application."""

import copy

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from rea_env import ReaError
from rea_env.jsonvalue import loads
from rea_env.runtime.episode import Episode
from tests.runtime.forum import Forum

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25, stateful_step_count=25)

picks = st.integers(0, 7)
texts = st.text(st.characters(exclude_categories=()), max_size=6).map("x{}".format)
users, topics, comments = st.integers(1, 3), st.integers(11, 17), st.integers(101, 109)
writes = st.one_of(
    st.builds(lambda t, by: ("POST", "/api/topics", {"title": t, "author_id": by}), texts, users),
    st.builds(lambda n, t: ("PATCH", f"/api/topics/{n}", {"title": t}), topics, texts),
    st.builds(lambda n: ("DELETE", f"/api/topics/{n}", None), topics),
    st.builds(lambda n, t: ("POST", f"/api/topics/{n}/comments", {"text": t}), topics, texts),
    st.builds(lambda n, c: ("DELETE", f"/api/topics/{n}/comments/{c}", None), topics, comments),
    st.builds(lambda n, t: ("PATCH", f"/api/users/{n}", {"name": t}), users, texts),
    st.builds(lambda t: ("PATCH", "/api/settings", {"theme": t}), texts),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "__proto__"]), inner),
    max_leaves=4,
)


def test_episodes_and_forks_agree_with_deep_copies(forum):
    class Interleaved(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.pairs = [(forum.episode(), Forum())]

        def pick(self, number):
            return self.pairs[number % len(self.pairs)]

        @rule(number=picks, request=writes)
        def write(self, number, request):
            episode, oracle = self.pick(number)
            answer = episode.request(*request[:2], json=request[2])
            assert (answer.status, answer.body) == oracle.request(*request)

        @precondition(lambda self: len(self.pairs) < 4)
        @rule(number=picks, fresh=st.booleans())
        def open_or_fork(self, number, fresh):
            episode, oracle = self.pick(number)
            self.pairs.append(
                (forum.episode(), Forum()) if fresh else (episode.fork(), copy.deepcopy(oracle))
            )

        @rule(number=picks)
        def reset(self, number):
            episode, oracle = self.pick(number)
            episode.reset()
            oracle.__init__()

        @precondition(lambda self: len(self.pairs) > 1)
        @rule(number=picks)
        def close(self, number):
            self.pairs.pop(number % len(self.pairs))[0].close()

        @invariant()
        def every_list_agrees(self):
            for episode, oracle in self.pairs:
                lists = [
                    "/api/topics",
                    "/api/settings",
                    *(f"/api/topics/{n}/comments" for n in oracle.topics),
                ]
                for target in lists:
                    assert episode.request("GET", target).body == oracle.request("GET", target)[1]

        @invariant()
        def the_diff_names_what_came_and_went(self):
            start = Forum()
            for episode, oracle in self.pairs:
                before, now = ({*each.topics, *each.comments} for each in (start, oracle))
                diff = episode.diff()
                assert {int(entity["id"]) for entity in diff["created"]} == now - before
                assert {int(entity["id"]) for entity in diff["deleted"]} == before - now

    run_state_machine_as_test(Interleaved, settings=SEEDED)


@pytest.mark.parametrize("application", ["forum", "library"])
def test_refusals_change_nothing_resets_restore_and_every_state_loads_back(application, request):
    world = request.getfixturevalue(application).world
    initial = b"".join(Episode(world).state_parts())
    writers = [spec for spec in world.catalog.tools if not spec.annotations["readOnlyHint"]]

    @st.composite
    def calls(draw):
        spec = draw(st.sampled_from(writers))
        schema = spec.input_schema
        arguments = {
            name: draw(st.sampled_from([1, 2, 11, 12, 15, 101, "x"])) for name in schema.get("required", ())
        }
        members = st.sampled_from([*schema["properties"]["body"]["properties"], "other"])
        return spec.name, arguments | {"body": draw(st.dictionaries(members, texts | users | json_values))}

    class Calls(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.episode = Episode(world)

        def saved(self):
            return b"".join(self.episode.state_parts())

        @rule(call=calls())
        def call(self, call):
            before, twin = self.saved(), self.episode.fork()
            try:
                answer = self.episode.call(*copy.deepcopy(call))
            except ReaError:
                assert self.saved() == before
            else:
                assert answer.status < 400 or self.saved() == before
                assert twin.call(*call).encode() == answer.encode()

        @rule()
        def reset(self):
            self.episode.reset()
            assert self.saved() == initial

        @rule()
        def reload(self):
            before = self.saved()
            assert self.episode.state_bytes() == len(before)
            self.episode.load_state(loads(before))
            assert self.saved() == before
            assert not any(self.episode.diff().values())

        @rule(index=st.integers(0, 12), member=st.integers(0, 9), value=json_values)
        def load_edited(self, index, member, value):
            before = self.saved()
            document = loads(before)
            entities = document["rea_state"]["entities"]
            fields = entities[index % len(entities)]["fields"]
            fields[list(fields)[member % len(fields)]] = value
            try:
                self.episode.load_state(document)
            except ReaError:
                assert self.saved() == before
            else:
                self.reload()

    run_state_machine_as_test(Calls, settings=SEEDED)
