import base64
import html
import json
from urllib.parse import quote, quote_plus

from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env.scrub.spellings import Secret, Sweeper

SECRETS = st.text(st.characters(codec="utf-8"), max_size=8).map(lambda text: f"Zq{text}7w9")
ENCODERS = [
    str,
    quote,
    quote_plus,
    html.escape,
    lambda text: quote(quote_plus(text)),
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: quote(json.dumps(text)[1:-1]),
]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@seeded
@given(SECRETS)
def test_each_escaping_is_replaced_whole(secret):
    sweeper = Sweeper([Secret(secret, "*")])
    assert {sweeper.sweep(f"<{encode(secret)}>") for encode in ENCODERS} == {"<*>"}
    assert sweeper.sweep_bytes(b"\xff" + secret.encode()) == b"\xff*"


@seeded
@given(SECRETS, st.binary(max_size=5), st.binary(max_size=5))
def test_base64_around_a_secret_still_decodes(secret, before, after):
    sweeper = Sweeper([Secret(secret, "[gone]")])
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        encoded = encode(before + secret.encode() + after).decode()
        decoded = base64.urlsafe_b64decode(sweeper.sweep(encoded))
        assert decoded in [before + b"[gone]" + filler + after for filler in (b"", b"_", b"__")]
        assert sweeper.sweep(quote(encoded, safe="")) != quote(encoded, safe="")


def test_the_longest_secret_wins_and_a_marker_is_not_swept_again():
    sweeper = Sweeper([Secret("pass", "[pass]"), Secret("password1", "[long]"), Secret("", "[empty]")])
    assert sweeper.sweep("password1 pass") == "[long] [pass]"


def test_a_near_miss_of_a_long_secret_ends():
    secret = "anchor-piece" + "-\\/ é" * 200
    assert Sweeper([Secret(secret + "!", "*")]).sweep(secret) == secret


def test_a_whole_word_is_left_alone_inside_another():
    sweeper = Sweeper([Secret("letmein", "*", whole_word=True)])
    assert sweeper.sweep("letmein letmeinside a%20letmein") == "* letmeinside a%20*"
