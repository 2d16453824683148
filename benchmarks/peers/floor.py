"""The floor: bare h11 over anyio on uvloop, answering fixed bytes. Usage: floor.py PORT RESULT_JSON"""

import json
import sys

import anyio
import h11
from anyio.abc import SocketStream

BODY = json.dumps({"jsonrpc": "2.0", "id": 1, "result": json.loads(sys.argv[2])}).encode()
HEADERS = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(BODY))]
RESPONSE = h11.Response(status_code=200, headers=HEADERS), h11.Data(BODY), h11.EndOfMessage()


async def converse(stream: SocketStream) -> None:
    connection = h11.Connection(h11.SERVER)
    async with stream:
        try:
            while True:
                event = connection.next_event()
                if event is h11.NEED_DATA:
                    connection.receive_data(await stream.receive())
                elif type(event) is h11.EndOfMessage:
                    await stream.send(b"".join([connection.send(part) for part in RESPONSE]))
                    connection.start_next_cycle()
        except (anyio.EndOfStream, anyio.BrokenResourceError, h11.ProtocolError):
            return


async def main() -> None:
    listener = await anyio.create_tcp_listener(local_host="127.0.0.1", local_port=int(sys.argv[1]))
    await listener.serve(converse)


anyio.run(main, backend_options={"use_uvloop": True})
