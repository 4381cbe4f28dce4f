"""Runs Debian's nginx on loopback, as a peer to compare with or to talk to. It works as root and as an ordinary user."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support import until

# nginx drops root for its workers unless it is told a user, and they could then not read a test's private folder.
CONFIGURATION = """
daemon off;
pid nginx.pid;
{user}
events {{}}
http {{
    access_log off;
    server_tokens off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {server}
}}
"""


def program():
    """An installed nginx is in /usr/sbin, which an ordinary user's PATH lacks."""
    found = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert found, "there is no nginx; run `cmake/install-dependencies test`"
    return found


class Nginx:
    """One nginx, with the given `server` block, in which ADDRESS stands for a free loopback address:

        with Nginx("server { listen ADDRESS; root /some/folder; }") as nginx:
            fetch(nginx.address, "/")

    It takes connections as soon as it is made.
    """

    def __init__(self, server):
        self.folder = tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "error.log")
        # nginx inherits the socket, as from an older nginx, so no other program can take the port in between.
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setblocking(False)
            self.port = listener.getsockname()[1]
            self.address = f"127.0.0.1:{self.port}"
            command = self.configure(server.replace("ADDRESS", self.address))
            environment = {**os.environ, "NGINX": f"{listener.fileno()};"}
            self.process = subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()])
        # The file is written once the signal handlers are in place.
        has_started = Path(self.folder.name, "nginx.pid").exists
        until(lambda: has_started() or self.process.poll() is not None, "nginx has started")
        assert self.process.poll() is None, self.log.read_text()

    def configure(self, server):
        """Writes the configuration, and gives the command that runs it."""
        file = Path(self.folder.name, "nginx.conf")
        file.write_text(CONFIGURATION.format(user="user root;" if os.geteuid() == 0 else "", server=server))
        return [program(), "-p", self.folder.name, "-c", str(file), "-e", str(self.log)]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def stop(self):
        """Fails, with nginx's log, unless it ends cleanly."""
        self.process.terminate()
        try:
            assert self.process.wait(timeout=60) == 0, self.log.read_text()
        finally:
            self.process.kill()
            self.folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
