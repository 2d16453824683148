"""Listening to a browser's network traffic, and keeping each body before the browser forgets it."""

from __future__ import annotations

import base64
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio
from playwright.async_api import BrowserContext, Error, Page, Request, Response

from rea_env.capture.bodies import labelled_json
from rea_env.record.chromium import cause_of
from rea_env.record.transactions import UNFINISHED, Event, Kind, Missing, Transaction, header_value

#: The network is quiet when nothing has happened for this long and no answer is awaited.
_QUIET_SECONDS = 0.1
#: A request that has waited this long is taken for a long poll, and holds up nothing more.
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.02
_API_ANSWERS = [{"resourceType": kind, "requestStage": "Response"} for kind in ("XHR", "Fetch")]

#: What Playwright and the protocol both know of a transaction: method, URL and the answer's date.
_Key = tuple[str, str, str | None]


class _Held(NamedTuple):
    sent: bytes
    answer: bytes


@dataclass(frozen=True)
class Keeping:
    """Which traffic to keep."""

    body_bytes: int
    transactions: float = math.inf
    #: Resource types, such as `image`, whose bodies are left out.
    bodiless: Container[str] = ()


class NetworkLog:
    def __init__(self, keeping: Keeping) -> None:
        self.transactions: list[Transaction] = []
        self.events: list[Event] = []
        self.dropped_transactions = 0
        #: The scenario step under way.
        self.step_index = 0
        self._keeping = keeping
        self._by_request: dict[Request, Transaction] = {}
        self._open: set[Transaction] = set()
        self._held: dict[_Key, list[_Held]] = defaultdict(list)
        self._reading = 0
        self._last_activity = time.monotonic()

    def listen(self, source: BrowserContext | Page) -> None:
        source.on("request", self._on_request)
        source.on("response", self._on_response)
        source.on("requestfinished", self._on_finished)
        source.on("requestfailed", self._on_failed)

    async def hold_answers(self, page: Page) -> None:
        """Read each API answer before the page does.

        Chromium keeps only what the page reads, and drops that when the page leaves. That would lose the
        answers to most sign-ins, and to every write whose answer the application ignores.
        """

        async def on_paused(paused: dict[str, Any]) -> None:
            with suppress(Error):
                try:
                    await self._hold(paused, session.send)
                finally:
                    await session.send("Fetch.continueRequest", {"requestId": paused["requestId"]})

        with suppress(Error):  # a pop-up may be gone already
            session = await page.context.new_cdp_session(page)
            session.on("Fetch.requestPaused", on_paused)
            await session.send("Fetch.enable", {"patterns": _API_ANSWERS})

    async def _hold(self, paused: dict[str, Any], send: Callable[..., Awaitable[dict[str, Any]]]) -> None:
        request = paused["request"]
        headers = [(header["name"], header["value"]) for header in paused.get("responseHeaders", ())]
        length = header_value(headers, "content-length") or ""
        if length.isdecimal():
            holdable = int(length) <= self._keeping.body_bytes
        else:  # holding a stream would freeze the page
            holdable = request["method"] != "GET" and labelled_json(header_value(headers, "content-type"))
        if not holdable or 300 <= paused.get("responseStatusCode", 300) < 400:
            return
        answer = await send("Fetch.getResponseBody", {"requestId": paused["requestId"]})
        sent = b"".join(
            base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ())
        )
        key = (request["method"], request["url"], header_value(headers, "date"))
        body = base64.b64decode(answer["body"]) if answer["base64Encoded"] else answer["body"].encode()
        self._held[key].append(_Held(sent, body))

    def _claim(self, response: Response) -> _Held | None:
        request = response.request
        alike = self._held.get((request.method, request.url, response.headers.get("date")), [])
        # Playwright is not shown a form that holds a file.
        sent = request.post_data_buffer
        held = next((held for held in alike if sent in (None, held.sent)), None)
        if held is not None:
            alike.remove(held)
        return held

    def _note(self, kind: Kind, transaction: Transaction) -> None:
        self.events.append(Event(kind, transaction, self.step_index))
        self._last_activity = time.monotonic()

    def _end(self, kind: Kind, transaction: Transaction) -> None:
        self._open.discard(transaction)
        transaction.ended = time.time()
        self._note(kind, transaction)

    def _within_limit(self, body: bytes) -> bytes | Missing:
        if len(body) <= self._keeping.body_bytes:
            return body
        return Missing("too-large", f"It has {len(body)} bytes, and the limit is {self._keeping.body_bytes}.")

    @contextmanager
    def _read(self) -> Iterator[None]:
        """Count a question to the browser as activity. It has no answer once the page is closed."""
        self._reading += 1
        try:
            with suppress(Error):
                yield
        finally:
            self._reading -= 1

    def _on_request(self, request: Request) -> None:
        if not request.url.startswith(("http://", "https://")):
            return
        if len(self.transactions) >= self._keeping.transactions:
            self.dropped_transactions += 1
            return
        earlier = self._by_request.get(request.redirected_from) if request.redirected_from else None
        sent = request.post_data_buffer
        transaction = self._by_request[request] = Transaction(
            number=len(self.transactions) + 1,
            method=request.method,
            url=request.url,
            resource_type=request.resource_type,
            started=time.time(),
            request_headers=list(request.headers.items()),
            request_body=self._within_limit(sent) if sent else None,
            redirected_from=earlier.number if earlier else None,
        )
        self.transactions.append(transaction)
        self._open.add(transaction)
        self._note("request", transaction)

    def _on_response(self, response: Response) -> Awaitable[None] | None:
        request = response.request
        if (transaction := self._by_request.get(request)) is None:
            return None
        transaction.status, transaction.status_text = response.status, response.status_text
        transaction.response_headers = list(response.headers.items())
        self._note("response", transaction)
        if held := self._claim(response):
            transaction.request_body = self._within_limit(held.sent) if held.sent else None
            transaction.response_body = self._within_limit(held.answer)
            self._end("request-finished", transaction)
        return self._read_headers(transaction, response)

    async def _read_headers(self, transaction: Transaction, response: Response) -> None:
        """The events leave out cookies and the other headers that a page may not see."""
        with self._read(), anyio.move_on_after(_PATIENCE_SECONDS):
            sent, received = await response.request.headers_array(), await response.headers_array()
            transaction.request_headers = [(header["name"], header["value"]) for header in sent]
            transaction.response_headers = [(header["name"], header["value"]) for header in received]

    def _on_finished(self, request: Request) -> Awaitable[None] | None:
        if (transaction := self._by_request.get(request)) is None or transaction not in self._open:
            return None
        self._end("request-finished", transaction)
        return self._read_body(transaction, request)

    async def _read_body(self, transaction: Transaction, request: Request) -> None:
        if transaction.resource_type in self._keeping.bodiless:
            transaction.response_body = Missing("not-selected", "Bodies of its type are not kept.")
            return
        with self._read():
            try:
                response = await request.response()
                transaction.response_body = self._within_limit(await response.body() if response else b"")
            except Error as error:
                transaction.response_body = Missing("not-exposed", cause_of(error) + ".")

    def _on_failed(self, request: Request) -> None:
        if (transaction := self._by_request.get(request)) is not None and transaction in self._open:
            transaction.failure = request.failure or "failed"
            transaction.response_body = Missing("failed", "The request failed.")
            self._end("request-failed", transaction)

    def _awaits_answer(self) -> bool:
        now = time.time()
        return any(
            now - transaction.started < _PATIENCE_SECONDS
            and transaction.resource_type not in ("eventsource", "media")
            for transaction in self._open
        )

    async def settle(self) -> None:
        """Wait until the network is quiet, so that the next step cannot cut off what this one began."""
        self._last_activity = time.monotonic()
        with anyio.move_on_after(_PATIENCE_SECONDS):
            while self._reading or self._awaits_answer() or self._idle_seconds() < _QUIET_SECONDS:
                await anyio.sleep(_POLL_SECONDS)

    def _idle_seconds(self) -> float:
        return time.monotonic() - self._last_activity

    async def answer(self, since: int, wanted: Callable[[Transaction], bool]) -> Transaction:
        """Wait for the whole answer to a request after the first `since`. The caller bounds the wait."""
        while True:
            for transaction in self.transactions[since:]:
                if wanted(transaction) and transaction.response_body is not UNFINISHED:
                    return transaction
            await anyio.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """Stop keeping traffic, and note the requests that are still open."""
        for transaction in sorted(self._open, key=lambda transaction: transaction.number):
            self._note("request-unfinished", transaction)
        self._open.clear()
        self._by_request.clear()
        self._keeping = Keeping(body_bytes=self._keeping.body_bytes, transactions=0)
