"""The conventions that one capture shows, and the order in which they apply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.fields import header
from rea_env.conventions import forms, graphql, streams, superjson
from rea_env.conventions.batches import Batch, batch_in, unbatched
from rea_env.conventions.hosts import Hosts, find_hosts
from rea_env.conventions.json_parameters import find_json_parameters
from rea_env.conventions.noise import Noise, find_noise
from rea_env.conventions.overrides import overridden
from rea_env.conventions.request import Request, request_in, with_request
from rea_env.conventions.sign_in import SignIns, find_sign_ins
from rea_env.conventions.tenants import Tenants, find_tenants
from rea_env.conventions.uploads import find_file_fields
from rea_env.conventions.versions import Versions, find_versions, tags_an_entity
from rea_env.conventions.wire import PLAIN, Wire
from rea_env.errors import ResourceConstraint
from rea_env.frozen import frozen
from rea_env.limits import LIMITS

_NO_HOSTS, _NO_NOISE, _NO_SIGN_INS, _NO_TENANTS = Hosts(), Noise(), SignIns(), Tenants()
_NO_DOCUMENTS, _NO_TYPES = graphql.Documents(), superjson.Types()


@frozen
class Conventions:
    hosts: Hosts = _NO_HOSTS
    #: False for a manifest without the `conventions` rule, whose tools are requests as they were recorded.
    active: bool = False
    noise: Noise = _NO_NOISE
    documents: graphql.Documents = _NO_DOCUMENTS
    sign_ins: SignIns = _NO_SIGN_INS
    tenants: Tenants = _NO_TENANTS
    versions: Versions | None = None
    types: superjson.Types = _NO_TYPES
    #: The method and path of each recorded batch.
    batched: tuple[tuple[str, str], ...] = ()

    def calls(self, request: Request) -> Batch | Request:
        """The plain call, or calls, that a served request makes."""
        request = self.hosts.served(request)
        # An item read is the commonest request, and has nothing to unwrap.
        if not self.active or (request.method == "GET" and not request.query and ";" not in request.path):
            return request
        request = overridden(request)
        if (batch := batch_in(request)) is None:
            return self._plain(request)
        if len(batch.calls) > LIMITS.batch_messages:
            raise ResourceConstraint(f"The batch has more than {LIMITS.batch_messages} calls", "Split it.")
        return batch._replace(calls=list(map(self._plain, batch.calls)))

    def _plain(self, request: Request) -> Request:
        return self.documents.spelled_out(self.noise.removed(superjson.bare_request(request)))

    def plain(self, capture: Capture) -> Capture:
        """The capture with one exchange for each plain call. A capture that is plain already stays so."""
        exchanges: Sequence[Exchange] = capture.exchanges
        if self.active:
            exchanges = [
                superjson.bare_answer(with_request(self.noise.unlinked(e), self._plain(request_in(e))))
                for e in _unwrapped(capture)
            ]
        exchanges = tuple(map(self.hosts.recorded, exchanges))
        dropped = {e.ordinal for e in capture.exchanges} - {e.ordinal for e in exchanges}
        return replace(capture, exchanges=exchanges, skipped=capture.skipped | dropped)

    def wire(self, records: Sequence[Exchange]) -> Wire:
        """What holds for the tool that has these plain records."""
        if not self.active:
            return PLAIN
        headers = self.tenants.headers_of(records)
        accepted = [record for record in records if record.succeeded]
        wire = Wire(
            headers=headers,
            required_headers=tuple(h for h in headers if all(header(r.request_headers, h) for r in accepted)),
            json_parameters=find_json_parameters(records),
            file_fields=find_file_fields(records),
            ignored_parameters=self.noise.parameters,
            ignored_members=self.noise.members,
            framing=streams.find_framing(records),
            tagged=self.versions is not None and any(map(tags_an_entity, accepted)),
        )
        return PLAIN if wire == PLAIN else wire


def _unwrapped(capture: Capture) -> list[Exchange]:
    """After the conventions that need no survey of the whole capture."""
    spare = count(max([*capture.skipped, *(e.ordinal for e in capture.exchanges)], default=0) + 1)
    calls = [
        forms.without_page(call)
        for exchange in capture.exchanges
        for call in unbatched(with_request(exchange, overridden(request_in(exchange))), spare)
        if not graphql.is_miss(call)
    ]
    return streams.as_lists(calls)


def find_conventions(capture: Capture, origins: Sequence[str], *, active: bool = True) -> Conventions:
    """`origins` are those to serve, the main one first."""
    exchanges = _unwrapped(capture) if active else capture.exchanges
    # Pages and assets follow no API's conventions.
    calls = [
        e
        for e in exchanges
        if e.origin in origins and (e.method != "GET" or type(e.response_json) in (dict, list))
    ]
    hosts = find_hosts(calls, origins)
    if not active:
        return Conventions(hosts)
    # A client signs in at whichever host the application trusts.
    own = {(call.method, call.path) for call in calls}
    sign_ins = find_sign_ins([e for e in exchanges if e.origin in origins or (e.method, e.path) not in own])
    calls = [hosts.recorded(call) for call in calls if not sign_ins.covers(call)]
    noise = find_noise(calls)
    calls = [with_request(call, noise.removed(request_in(call))) for call in calls]
    batches = {call.batch for call in calls}
    return Conventions(
        hosts,
        True,
        noise,
        graphql.find_documents(calls),
        sign_ins,
        find_tenants(calls),
        find_versions(calls),
        superjson.find_types(calls),
        tuple(dict.fromkeys((e.method, e.path) for e in capture.exchanges if e.ordinal in batches)),
    )
