"""An HTTP or HTTPS server on loopback that answers as a test tells it to. See http_mock.bash.

usage: http_mock.py FOLDER [CERTIFICATE KEY]

Writes its port to FOLDER/port, reads FOLDER/rules (a JSON object a line) for every request, and
appends each request to FOLDER/requests in the same form.
"""

import collections
import gzip
import http.server
import json
import os
import pathlib
import re
import ssl
import sys
import threading

FOLDER = pathlib.Path(sys.argv[1])
LOCK = threading.Lock()
USES = collections.Counter()
NO_RULE = {"status": "404", "body": "the mock has no rule for this request"}


def choose_rule(request):
    """The first rule that matches and is not used up."""
    text = f"{request['method']} {request['path']} {request['body']}"
    for line in (FOLDER / "rules").read_text().split("\n")[:-1]:
        rule = json.loads(line)
        is_used_up = USES[rule["file"]] == int(rule.get("times", -1))
        if re.search(rule["match"], text, re.S) and not is_used_up:
            USES[rule["file"]] += 1
            return rule
    return NO_RULE


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        request = {
            "method": self.command,
            "path": self.path,
            "client_port": self.client_address[1],
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "body": self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(),
        }
        with LOCK:
            with open(FOLDER / "requests", "a") as log:
                print(json.dumps(request), file=log)
            rule = choose_rule(request)

        if rule.get("fault") == "hang":
            self.rfile.read()  # until the client gives up
        self.close_connection = "fault" in rule
        if rule.get("fault") in ("hang", "drop"):
            return

        body = rule["body"].encode() if "body" in rule else pathlib.Path(rule["file"]).read_bytes()
        self.send_response(int(rule.get("status", 200)))
        if "gzip" in rule:
            body = gzip.compress(body, 1)
            self.send_header("Content-Encoding", "gzip")
        if "header" in rule:
            self.send_header(*rule["header"].split(": ", 1))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if rule.get("fault") == "cut" else body)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


def main():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if len(sys.argv) > 2:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*sys.argv[2:])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    (FOLDER / "port.new").write_text(str(server.server_port))
    os.rename(FOLDER / "port.new", FOLDER / "port")
    server.serve_forever()


main()
