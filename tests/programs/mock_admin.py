"""An admin endpoint on loopback whose figures a test chooses, and reports in the shape of /stats."""

import http.server
import json
import threading
import time

COUNTS = """switches wakeups messagesIn messagesOut runQueue connections connectionsMoved requestsShed
            fileOperations""".split()


def group(name, shares, busy):
    return {"name": name, "shares": shares, "busy": busy, "delayP99Seconds": 0.00004}


def activities(busy_by_name):
    return [{"name": name, "busy": busy} for name, busy in busy_by_name.items()]


def route(name, responses):
    return {"name": name, "responses": responses, "p50Seconds": 0.001, "p99Seconds": 0.002}


def figures(busy, **others):
    ratios = {"busy": busy, "idle": 1 - busy, "spin": 0, "sleep": 1 - busy, "steal": 0}
    fibers = {"running": 0, "runnable": 0, "waiting": 1}
    return {**ratios, **dict.fromkeys(COUNTS, 0), "fibers": fibers, "groups": [group("main", 100, busy)], **others}


def report(shards, **of_total):
    """`shards` has the figures of each."""
    return {
        "seconds": 1.0,
        "shards": [{"shard": index, "cpu": index, "node": 0, **each} for index, each in enumerate(shards)],
        "total": figures(sum(each["busy"] for each in shards) / len(shards), **of_total),
        "nodes": [],
    }


def fiber(activity, waiting_for, name="connection"):
    state = "waiting" if waiting_for else "runnable"
    return {"name": name, "activity": activity, "group": "main", "state": state, "waitingFor": waiting_for}


def listing(*fibers_of_each_shard):
    shard = lambda index, fibers: {"shard": index, "stuck": False, "count": len(fibers), "fibers": fibers}
    return {"shards": [shard(index, fibers) for index, fibers in enumerate(fibers_of_each_shard)]}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        answer = self.server.admin.answer(self.path)
        if answer is None:
            return  # closes the connection, with no response
        content_type, body = answer
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        try:
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # the tab has closed

    def log_message(self, *_):
        pass


class MockAdmin:
    """Serves `page`, and what `stats` and `fibers` are at the time.

    While it is stopped it keeps its port, which another process could take, and drops each connection.
    """

    def __init__(self, page, stats, fibers=None, uptime=3600):
        self.page = page
        self.stats = stats
        self.fibers = fibers or listing([])
        self.started = time.monotonic() - uptime
        self.stats_requests = 0
        self.fibers_requests = 0
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.admin = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/"
        threading.Thread(target=self.server.serve_forever, kwargs={"poll_interval": 0.02}).start()

    def answer(self, path):
        started = self.started
        self.stats_requests += path == "/stats"
        self.fibers_requests += path == "/fibers"
        if started is None:
            return None
        if path == "/stats":
            return "application/json", json.dumps({**self.stats, "uptimeSeconds": time.monotonic() - started})
        if path == "/fibers":
            return "application/json", json.dumps(self.fibers)
        return "text/html; charset=utf-8", self.page

    def stop(self):
        self.started = None

    def restart(self):
        self.started = time.monotonic()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
