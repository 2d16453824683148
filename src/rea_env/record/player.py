"""Playing a scenario in a browser."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from playwright import async_api
from playwright.async_api import Browser, Dialog, Page, Playwright, Route, async_playwright

from rea_env.errors import InvalidRequest, Timeout
from rea_env.record import scenario as spec
from rea_env.record.chromium import cause_of, closing, launch
from rea_env.record.evidence import Run, StepResult
from rea_env.record.network import Keeping, NetworkLog
from rea_env.record.steps import Performer, origin_of
from rea_env.record.values import StepFailed, Values

_TURN_SECONDS = 5.0
_STORE = "([area, entries]) => entries.forEach(([name, value]) => window[area].setItem(name, value))"


async def play(scenario: spec.Scenario, values: Values) -> Run:
    """What happened. A step that fails ends the run; a start that fails is an error."""
    began = time.monotonic()
    limits = scenario.capture.limits
    log = NetworkLog(
        Keeping(
            body_bytes=min(limits.max_network_body_bytes, limits.max_network_body_allocation_bytes),
            transactions=limits.max_network_transactions,
        )
    )
    origin = origin_of(scenario.start_url.url)
    async with async_playwright() as playwright, _opened(playwright, scenario) as (browser, page):
        steps = [await _start(scenario, page, log, values)]
        performer = Performer(page, log, values, origin)
        for action in scenario.actions:
            log.step_index += 1
            before, started, failure = page.url, time.monotonic(), None
            if steps[-1].status != "completed":
                steps.append(StepResult(action.step_id, action.action, "cancelled", before, before))
                continue
            try:
                await performer.perform(action)
            except StepFailed as error:
                failure = str(error)
            await _settle(page, log)
            status, elapsed = "failed" if failure else "completed", _ms_since(started)
            steps.append(
                StepResult(action.step_id, action.action, status, before, page.url, elapsed, failure)
            )
        log.close()
        return Run(browser.version, origin, _ms_since(began), steps, log.events, log.dropped_transactions)


def _ms_since(moment: float) -> int:
    return int((time.monotonic() - moment) * 1000)


@asynccontextmanager
async def _opened(playwright: Playwright, scenario: spec.Scenario) -> AsyncIterator[tuple[Browser, Page]]:
    wanted, timeout_ms = scenario.browser, scenario.command_timeout_ms
    if isinstance(wanted, spec.Connect):
        browser = await _connect(playwright, wanted, timeout_ms)
    else:
        browser = await launch(
            playwright,
            wanted.executable_path,
            headless=wanted.headless,
            timeout_ms=timeout_ms,
            setting="browser.executable_path",
        )
    async with closing(browser):
        if isinstance(wanted, spec.Connect):
            yield browser, await _target(browser, wanted.target_id)
        else:
            yield browser, await _new_page(browser, scenario.environment)


async def _connect(playwright: Playwright, wanted: spec.Connect, timeout_ms: int) -> Browser:
    try:
        return await playwright.chromium.connect_over_cdp(wanted.cdp_endpoint, timeout=timeout_ms)
    except async_api.Error as error:
        raise InvalidRequest(
            f"No browser answers at {wanted.cdp_endpoint}: {cause_of(error)}",
            "Start Chromium with --remote-debugging-port, and give that port in browser.cdp_endpoint.",
        ) from error


async def _target(browser: Browser, target_id: str) -> Page:
    for page in (page for context in browser.contexts for page in context.pages):
        session = await page.context.new_cdp_session(page)
        if (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"] == target_id:
            return page
    remedy = "Take browser.target_id from the list at /json/list on the browser's debugging port."
    raise InvalidRequest(f"The browser has no tab with the id {target_id}", remedy)


async def _new_page(browser: Browser, surroundings: spec.Surroundings) -> Page:
    try:
        context = await browser.new_context(
            viewport={"width": surroundings.viewport.width, "height": surroundings.viewport.height},
            device_scale_factor=surroundings.viewport.device_scale_factor,
            locale=surroundings.locale,
            timezone_id=surroundings.timezone,
            color_scheme=surroundings.color_scheme,
            reduced_motion=surroundings.reduced_motion,
            service_workers=surroundings.service_workers,
        )
        return await context.new_page()
    except async_api.Error as error:
        message = f"The browser refused the scenario's environment: {cause_of(error)}"
        raise InvalidRequest(message, "Correct /environment in the scenario.") from error


async def _seed(page: Page, storage: spec.Storage, values: Values) -> None:
    for cookie in storage.cookies:
        url = values.url(cookie.destination.url, ())
        flags = {"httpOnly": cookie.http_only, "secure": cookie.secure, "sameSite": cookie.same_site}
        # Playwright would derive `secure` from the URL; the protocol takes each flag as given.
        session = await page.context.new_cdp_session(page)
        await session.send(
            "Network.setCookie",
            {"name": cookie.name, "value": values.text(cookie.value), "url": url, **flags},
        )

    async def blank(route: Route) -> None:
        # Without an icon of its own, the browser would ask the application for one.
        await route.fulfill(content_type="text/html", body="<link rel=icon href=data:,>")

    # Storage is written from an empty page on its origin, which the application never sees requested.
    for area, stores in (
        ("localStorage", storage.local_storage),
        ("sessionStorage", storage.session_storage),
    ):
        for store in stores:
            await page.route("**/*", blank)
            await page.goto(origin_of(store.origin))
            entries = [[entry.name, values.text(entry.value)] for entry in store.entries]
            await page.evaluate(_STORE, [area, entries])
            await page.unroute("**/*")


async def _accept(dialog: Dialog) -> None:
    """A scenario that clicks Delete means it, and has no action with which to say so."""
    with suppress(async_api.Error):
        await dialog.accept()


async def _start(scenario: spec.Scenario, page: Page, log: NetworkLog, values: Values) -> StepResult:
    before, started, timeout_ms = page.url, time.monotonic(), scenario.command_timeout_ms
    page.set_default_timeout(timeout_ms)
    redact = values.sweeper().sweep
    try:
        await _seed(page, scenario.storage, values)
    except async_api.Error as error:
        message = f"The browser refused the scenario's storage: {redact(cause_of(error))}"
        raise InvalidRequest(message, "Correct /storage in the scenario.") from error
    if isinstance(scenario.browser, spec.Connect):
        log.listen(page)  # the other tabs are the user's own
    else:
        log.listen(page.context)
        page.context.on("page", log.hold_answers)
    await log.hold_answers(page)
    page.on("dialog", _accept)
    address = redact(scenario.start_url.url)
    try:
        await page.goto(values.url(scenario.start_url.url, scenario.start_url.query))
    except async_api.TimeoutError as error:
        remedy = "Check that the application answers, or raise command_timeout_ms."
        raise Timeout(f"{address} did not load within {timeout_ms} ms", remedy) from error
    except async_api.Error as error:
        message = f"{address} could not be opened: {redact(cause_of(error).partition(' at ')[0])}"
        raise InvalidRequest(message, "Start the application, or correct start_url.") from error
    await _settle(page, log)
    return StepResult("scenario_start", "goto_start", "completed", before, page.url, _ms_since(started))


async def _settle(page: Page, log: NetworkLog) -> None:
    """On a busy machine the network may be quiet only because the page has not had its turn yet."""
    await log.settle()
    with anyio.move_on_after(_TURN_SECONDS), suppress(async_api.Error):
        await page.evaluate("new Promise((done) => setTimeout(done))")
    await log.settle()
