"""Plays the solution that lies beside it. Usage: solve.py APP_URL REPLY_FILE"""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

solution = json.loads(Path(__file__).with_name("solution.json").read_bytes())
url = urlsplit(sys.argv[1])
connection = HTTPConnection(url.netloc)
for method, target, body in solution["requests"]:
    path = url.path + quote(target, safe="%/?&=:,;+@$!'()*[]{}|")
    connection.request(method, path, body and body.encode(), {"content-type": "application/json"})
    response = connection.getresponse()
    print(method, path, response.status, len(response.read()))
Path(sys.argv[2]).write_text(solution["reply"], encoding="utf-8")
