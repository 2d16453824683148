"""Doing a scenario's actions in a page."""

from __future__ import annotations

import base64
import re
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

import anyio
from playwright import async_api
from playwright.async_api import Locator, Page

from rea_env.capture.urls import split_url
from rea_env.jsonvalue import ABSENT, dumps
from rea_env.record import scenario as spec
from rea_env.record.chromium import cause_of
from rea_env.record.network import NetworkLog
from rea_env.record.transactions import Missing, Transaction
from rea_env.record.values import StepFailed, Values, as_text, at_pointer

DEFAULT_TIMEOUT_MS = 15_000

_FETCH = """async ([url, options]) => {
  const answer = await fetch(url, {...options, redirect: "manual"});
  return [answer.status, await answer.text()];
}"""


def origin_of(url: str) -> str:
    parts = split_url(url)
    return parts.origin if parts else url


class Performer:
    def __init__(self, page: Page, log: NetworkLog, values: Values, origin: str) -> None:
        self._page, self._log, self._values, self._origin = page, log, values, origin

    async def perform(self, step: spec.Action) -> None:
        """Do one action, or raise StepFailed."""
        if isinstance(step, spec.Pause):
            return await anyio.sleep(step.duration_ms / 1000)
        timeout_ms = step.timeout_ms or DEFAULT_TIMEOUT_MS
        self._page.set_default_timeout(timeout_ms)
        try:
            # Playwright bounds each of its own waits, but not a script or a wait for an answer.
            with anyio.fail_after(timeout_ms / 1000):
                return await self._act(step)
        except (TimeoutError, async_api.TimeoutError) as error:
            raise StepFailed(f"it timed out after {timeout_ms} ms, waiting for {_awaited(step)}") from error
        except async_api.Error as error:
            raise StepFailed(cause_of(error)) from error

    async def _act(self, step: spec.Action) -> None:
        match step:
            case spec.Goto():
                url = self._values.url(step.destination.url, step.destination.query)
                await self._page.goto(url, wait_until=step.wait_until)
            case spec.Click():
                click = self._find(step.locator).click
                await self._saving(step, lambda: click(button=step.button, click_count=step.click_count))
            case spec.Press():
                await self._saving(step, lambda: self._find(step.locator).press(step.key))
            case spec.Enter(action="fill"):
                await self._find(step.locator).fill(self._values.text(step.value))
            case spec.Enter():
                await self._find(step.locator).select_option(self._values.text(step.value))
            case spec.Toggle():
                await self._find(step.locator).set_checked(step.action == "check")
            case spec.WaitFor():
                await self._find(step.locator).wait_for(state=step.state)
            case spec.Request():
                await self._request(step)

    def _find(self, locator: spec.Locator) -> Locator:
        match locator:
            case spec.Css():
                return self._page.locator(f"css={locator.selector}")
            case spec.ByTestId():
                return self._page.get_by_test_id(locator.value)
            case spec.ByRole():
                return self._page.get_by_role(locator.role, name=locator.name, exact=True)

    async def _saving(self, step: spec.Click | spec.Press, act: Callable[[], Awaitable[None]]) -> None:
        since = len(self._log.transactions)
        await act()
        if (wanted := step.save_response) is None:
            return
        route = self._values.url(wanted.path, ())
        path = re.compile("[^/]+".join(map(re.escape, unquote(route).split("{*}"))))

        def matches(transaction: Transaction) -> bool:
            url = split_url(transaction.url)
            return transaction.method == wanted.method and bool(url and path.fullmatch(unquote(url.path)))

        body = (await self._log.answer(since, matches)).response_body
        if isinstance(body, Missing):
            raise StepFailed(f"the answer to save from was not kept. {body.message.rstrip('.')}")
        self._values.save(step.step_id, wanted.save, body)

    async def _request(self, step: spec.Request) -> None:
        if origin_of(self._page.url) != self._origin:
            raise StepFailed(f"a request is sent from a page on {self._origin}, and the browser has left it")
        headers = [[header.name, await self._header(step, header)] for header in step.headers]
        options: dict[str, object] = {"method": step.method, "headers": headers}
        if step.json is not ABSENT:
            options["body"] = dumps(self._values.json(step.json))
            if "content-type" not in (header.name.lower() for header in step.headers):
                headers.append(["Content-Type", "application/json"])
        since = len(self._log.transactions)
        url = self._values.url(self._origin + step.path, step.query)
        status, body = await self._page.evaluate(_FETCH, [url, options])
        if status == 0:  # the page may not see a redirect's status
            status = (await self._log.answer(since, lambda sent: 300 <= (sent.status or 0) < 400)).status
        if step.expected_status and status not in step.expected_status:
            raise StepFailed(f"the status was {status}, not {' or '.join(map(str, step.expected_status))}")
        self._values.save(step.step_id, step.save, body)

    async def _header(self, step: spec.Request, header: spec.Header) -> str:
        match source := header.value:
            case spec.BasicCredentials():
                value = base64.b64encode(":".join(map(self._values.text, source.parts)).encode()).decode()
                return ("Basic " if header.prefix is None else header.prefix) + value
            case spec.CookieValue() | spec.StoredValue():
                value = self._values.read_from_page(step.step_id, header.name, await self._read(source))
            case _:
                value = self._values.text(source)
        return (header.prefix or "") + value

    async def _read(self, source: spec.CookieValue | spec.StoredValue) -> str:
        if isinstance(source, spec.CookieValue):
            for cookie in await self._page.context.cookies(self._page.url):
                if cookie["name"] == source.name:
                    return unquote(cookie["value"])
            raise StepFailed(f"the page has no cookie {source.name}")
        stored: str | None = await self._page.evaluate("key => localStorage.getItem(key)", source.key)
        if stored is None:
            raise StepFailed(f"local storage has no key {source.key}")
        if source.json_pointer is None:
            return stored
        return as_text(at_pointer(stored, source.json_pointer, f"the stored value {source.key}"))


def _awaited(step: spec.Action) -> str:
    match step:
        case spec.Goto():
            return "the page"
        case spec.Request() | spec.Pause():
            return "the answer"
    match step.locator:
        case spec.Css(selector=selector):
            element = f"the element {selector}"
        case spec.ByTestId(value=test_id):
            element = f"the element with test id {test_id}"
        case spec.ByRole(role=role, name=name):
            element = f'the {role} named "{name}"'
    if isinstance(step, spec.Click | spec.Press) and (wanted := step.save_response):
        return f"{element} and then the answer to {wanted.method} {wanted.path}"
    return f"{element} to be {step.state}" if isinstance(step, spec.WaitFor) else element
