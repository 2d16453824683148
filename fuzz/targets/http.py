"""Any bytes on a connection get whole responses of documented statuses, however they are chunked."""

from __future__ import annotations

import re

from fuzz.serving import STATUSES, converse_both_ways

_HEAD = re.compile(rb"HTTP/1\.1 (\d{3}) [^\r\n]*\r\n(?:[!-~]+: [ -~]*\r\n)*\r\n")
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)\r\n")


def check(data: bytes) -> None:
    sent = converse_both_ways(data)
    while sent:
        head = _HEAD.match(sent)
        assert head is not None, "the output is not a response"
        assert int(head[1]) in STATUSES, "the status is not documented"
        if head[1] == b"101":
            return
        sent = sent[head.end() :]
        answers_head = b"HEAD " in data and (not sent or sent.startswith(b"HTTP/1.1 "))
        if (length := _LENGTH.search(head[0])) and not answers_head:
            assert len(sent) >= int(length[1]), "the response is cut short"
            sent = sent[int(length[1]) :]
