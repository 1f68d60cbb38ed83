"""relay.py FOLDER PORT: passes connections on to a test server's port on loopback.

The port that it listens on is written to FOLDER/port. While FOLDER/fault holds "cut N" or
"stall N", each new connection is closed, or falls silent, after N bytes from the server.
"""
import contextlib
import pathlib
import select
import socket
import socketserver
import sys

FOLDER = pathlib.Path(sys.argv[1])


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        fault, left = (FOLDER / "fault").read_text().split() or ("none", sys.maxsize)
        with contextlib.suppress(OSError):
            with socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as server:
                self.pass_on(server, int(left))
                while fault == "stall" and self.request.recv(65536):
                    pass

    def pass_on(self, server, left):
        while left > 0:
            source = select.select([server, self.request], [], [])[0][0]
            data = source.recv(min(left, 65536) if source is server else 65536)
            if not data:
                return
            (self.request if source is server else server).sendall(data)
            left -= len(data) if source is server else 0


(FOLDER / "fault").write_text("")
with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
    (FOLDER / "port").write_text(f"{relay.server_address[1]}\n")
    relay.serve_forever()
