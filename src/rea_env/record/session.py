"""Recording while a person clicks through an application."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio
from playwright import async_api
from playwright.async_api import Browser, Page, async_playwright

from rea_env import files
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import dumps_bytes
from rea_env.limits import LIMITS
from rea_env.record.chromium import cause_of, closing, launch
from rea_env.record.har import har_of
from rea_env.record.network import Keeping, NetworkLog

_START_MS = 60_000
_POLL_SECONDS = 0.05
_ASSETS = frozenset({"script", "stylesheet", "image", "font", "media", "texttrack", "manifest"})
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Collect the signals that ask us to stop, so that none of them loses the recording."""
    received: list[int] = []
    earlier = [signal.signal(each, lambda number, _: received.append(number)) for each in _ENDING_SIGNALS]
    try:
        yield received
    finally:
        for each, handler in zip(_ENDING_SIGNALS, earlier, strict=True):
            signal.signal(each, handler)


def record_session(
    url: str, out: str, *, browser_path: str | None, headless: bool, opened: Callable[[], None]
) -> int:
    """Open `url`, and write a HAR once the last window closes, the browser dies or a signal comes.

    Returns the number of requests recorded.
    """
    log = NetworkLog(Keeping(body_bytes=LIMITS.cited_body_bytes, bodiless=_ASSETS))

    async def watch(browser: Browser) -> None:
        context = (await _open(browser, url, log)).context
        with _noting_signals() as signals:
            opened()
            while browser.is_connected() and context.pages and not signals:
                await anyio.sleep(_POLL_SECONDS)
            if browser.is_connected() and context.pages:
                await log.settle()
            log.close()
            # Before anything is closed, so that the recording does not depend on a clean exit.
            files.write_atomically(out, dumps_bytes(har_of(log.transactions, browser.version)))

    async def run() -> None:
        async with async_playwright() as playwright:
            browser = await launch(
                playwright, browser_path, headless=headless, timeout_ms=_START_MS, setting="--browser"
            )
            async with closing(browser):
                await watch(browser)

    anyio.run(run)
    return len(log.transactions)


async def _open(browser: Browser, url: str, log: NetworkLog) -> Page:
    try:
        # A service worker would answer from its cache, out of our sight.
        context = await browser.new_context(no_viewport=True, service_workers="block")
        page = await context.new_page()
        log.listen(context)
        context.on("page", log.hold_answers)
        # Unless someone listens, Playwright dismisses each "Are you sure?" before the person sees it.
        context.on("dialog", lambda _: None)
        await log.hold_answers(page)
        await page.goto(url, wait_until="commit", timeout=_START_MS)
    except async_api.Error as error:
        message = f"{url} could not be opened: {cause_of(error).partition(' at ')[0]}"
        raise InvalidRequest(message, "Start the application, or correct the URL.") from error
    return page
