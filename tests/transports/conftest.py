import ssl
import threading

import pytest

from rea_env_transports.loads import Loader
from tests.transports.servers import StateHost


@pytest.fixture(scope="session")
def authority():
    import trustme

    return trustme.CA()


@pytest.fixture
def state_host(authority):
    with StateHost(authority) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        yield host
        host.shutdown()


@pytest.fixture
def loader(authority):
    """Trusts the tests' authority, and finds every name on loopback."""

    async def resolve(host):
        return ["127.0.0.1"]

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    return Loader(resolve, context)
