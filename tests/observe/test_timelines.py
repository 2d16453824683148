"""Several recordings make one capture, and one model."""

from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.capture.timelines import entry_of, joined
from tests.capture.hars import entry, har


def recording(name, *entries):
    return read_capture(inspect_bytes(har(*entries), name))


def test_joining_ignores_order_and_remembers_each_entry():
    a = recording("a.har", entry("GET /a", 1), {"request": {}})
    b = recording("b.har", entry("GET /b", 2))
    c = recording("c.har", {"request": {}}, entry("GET /c", 3))
    capture = joined([[a, b], [c]])
    assert capture == joined([[c], [a, b], [c]])
    assert joined([[a]]) is a
    assert {e.path: entry_of(capture, e.ordinal) for e in capture.exchanges} == {
        "/a": ("a.har", 0),
        "/b": ("b.har", 0),
        "/c": ("c.har", 1),
    }
    timeline = {e.path: e.timeline for e in capture.exchanges}
    assert timeline["/a"] == timeline["/b"] != timeline["/c"]
    assert len({e.ordinal for e in capture.exchanges} | capture.skipped) == 5
