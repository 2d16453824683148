import pytest

from tests.protocol.wire import Client, serve


@pytest.fixture
def client():
    return Client(serve())
