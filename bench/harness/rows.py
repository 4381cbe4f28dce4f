"""What is compared with what, and the target for each ratio."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import levels
from disk import MEBIBYTE, Fio
from levels import Scenario
from servers import LARGE_FILE, Load, Server


@dataclass(frozen=True)
class Micro:
    """A case of pinwheel-bench. Its "time", "p50" and "p99" are in nanoseconds; "share" and "kept" are ratios."""

    name: str

    @property
    def label(self) -> str:
        return self.name.split("/")[1]


@dataclass(frozen=True)
class OnDisk(Micro):
    """A case on the shared file. It may have a "rate", a "cpu" for each thing counted, and a "memory" in bytes.

    Beside a sleeper it has "late" and "lateWithoutPauses" too, in nanoseconds.
    """

    beside_sleeper: bool = False


@dataclass(frozen=True)
class Served:
    """A server under load. Its figures are "cpu" and "p99", in nanoseconds, and "rate".

    One with background work also has "kept": the share of the time that requests left in which that work computed.
    """

    server: Server
    load: Load
    shards: int

    @property
    def label(self) -> str:
        return self.server.value


Case = Micro | Served | Fio | Scenario
Figures = Mapping[str, float]


@dataclass(frozen=True)
class Row:
    work: str
    ours: Case
    peer: Case
    figure: str = "time"
    at_most: float | None = None
    at_least: float | None = None
    divide: Callable[[float, float], float] = lambda ours, peer: ours / peer
    ratio: str = "ours/peer"
    apart: tuple[str, str] | None = None  # if the peer is Pinwheel too, what each case is called in a row of its own
    stand_in: Case | None = None  # what a commit that lacks our case runs in its place


@dataclass(frozen=True)
class Bound:
    """A row whose target is on the figure itself, with no peer."""

    work: str
    ours: Case
    figure: str
    at_most: float | None = None
    at_least: float | None = None
    every_round: bool = False  # whether the most of any round counts, and not the median


def within(limit: float, work: str, ours: str, floor: str) -> Row:
    return Row(work, Micro(ours), Micro(floor), at_most=limit)


def faster(times: float, work: str, ours: str, peer: str) -> Row:
    return Row(work, Micro(ours), Micro(peer), at_least=times, divide=lambda ours, peer: peer / ours, ratio="peer/ours")


def scaling(limit: float | None, work: str, large: str, small: str, apart: tuple[str, str]) -> Row:
    return Row(f"scaling: {work}", Micro(large), Micro(small), at_most=limit, apart=apart)


def beside_idle_groups(work: str, ours: Case, alone: Case, figure: str = "time") -> Row:
    return Row(f"200 idle groups: {work}", ours, alone, figure, at_most=1.05, stand_in=alone)


MICRO_ROWS = [
    within(1.75, "yield, 2 fibers", "yield/pinwheel/2", "switch/bare"),
    faster(4, "yield, 2 fibers", "yield/pinwheel/2", "yield/boostFiber/2"),
    faster(3, "yield, 10,000 fibers", "yield/pinwheel/10000", "yield/boostFiber/10000"),
    faster(7, "spawn and join", "spawnJoin/pinwheel", "spawnJoin/boostFiber"),
    within(3, "bursts of 20,000 fibers", "burst/pinwheel/20000", "spawnJoin/pinwheel"),
    faster(5, "channel round trip", "channel/pinwheel", "channel/boostFiber"),
    faster(10, "timer arm and cancel", "timer/pinwheel/100000", "timer/asio/100000"),
    faster(4, "timer arm and cancel", "timer/pinwheel/100000", "timer/asioTuned/100000"),
    within(2.5, "submitTo round trip", "roundTrip/pinwheel", "roundTrip/cacheLine"),
    within(2.5, "submitTo with a deadline", "roundTripWithDeadline/pinwheel", "roundTrip/cacheLine"),
    within(2.5, "invokeOn round trip", "invokeOn/pinwheel", "roundTrip/cacheLine"),
    Row(
        "submitTo round trip, loaded",
        Micro("roundTripLoaded/pinwheel"),
        Micro("roundTrip/pinwheel"),
        at_most=1,
        divide=lambda loaded, unloaded: loaded / (3 * unloaded + 1000),
        ratio="ours/(3 peer+1us)",
    ),
    faster(8, "submitTo, 128 in flight", "inFlight/pinwheel", "inFlight/asio"),
    within(1.1, "waking a sleeping shard", "wake/pinwheel", "wake/bare"),
    within(1.2, "lateness of a 200 us sleep", "lateness/pinwheel", "lateness/bare"),
    scaling(
        1.2,
        "62 silent shards, none",
        "roundTripAmong/pinwheel/64",
        "roundTripAmong/pinwheel/2",
        apart=("scaling: 62 silent shards", "scaling: no silent shards"),
    ),
    scaling(
        None,
        "100,000 fibers, 10,000",
        "yield/pinwheel/100000",
        "yield/pinwheel/10000",
        apart=("scaling: 100,000 fibers", "scaling: 10,000 fibers"),
    ),
    scaling(
        None,
        "1,000,000 timers, 100,000",
        "timer/pinwheel/1000000",
        "timer/pinwheel/100000",
        apart=("scaling: 1,000,000 timers", "scaling: 100,000 timers"),
    ),
    scaling(
        1.1,
        "10,000 routes, 10",
        "routed/pinwheel/10000",
        "routed/pinwheel/10",
        apart=("scaling: 10,000 routes", "scaling: 10 routes"),
    ),
    beside_idle_groups("yield", Micro("yieldBesideIdleGroups/pinwheel/2"), Micro("yield/pinwheel/2")),
    beside_idle_groups("a new fiber", Micro("spawnJoinBesideIdleGroups/pinwheel"), Micro("spawnJoin/pinwheel")),
    beside_idle_groups("submitTo", Micro("roundTripBesideIdleGroups/pinwheel"), Micro("roundTrip/pinwheel")),
    beside_idle_groups("128 in flight", Micro("inFlightBesideIdleGroups/pinwheel"), Micro("inFlight/pinwheel")),
]

TENFOLD_ROWS = [
    Row(f"scaling: 10x {things}, {figure}", case(10 * few), case(few), figure)
    for things, case, few, cost in (
        ("connections", lambda count: Served(Server.HTTP_NO_SPIN, Load("http", count, 1), 1), 128, "cpu"),
        ("routes", lambda count: Micro(f"routed/pinwheel/{count}"), 1000, "time"),
        ("groups", lambda count: Micro(f"busyGroups/pinwheel/{count}"), 25, "time"),
        ("subscribers", lambda count: Micro(f"subscribers/pinwheel/{count}"), 1000, "time"),
        ("reads in flight", lambda count: OnDisk(f"directRead/pinwheel/{count}"), 32, "cpu"),
    )
    for figure in (cost, "bytes")
]

SLEEPER = Micro("sleeperBeside/pinwheel")
CALLER = Micro("callBeside/pinwheel")
ONE_CLIENT = Served(Server.HTTP_BACKGROUND, Load("http", 1, 1), 1)

GROUP_ROWS = [
    Bound("groups: 200 fibers against one", Micro("shares/pinwheel"), "share", at_least=0.24, at_most=0.26),
    Bound("groups: 64 callers against a fiber", Micro("sharesByCalls/pinwheel/64"), "share", at_least=0.23, at_most=0.27),
    Bound("groups: one caller against a fiber", Micro("sharesByCalls/pinwheel/1"), "share", at_least=0.23, at_most=0.27),
    Bound("groups: a sleeper's lateness, p50", SLEEPER, "p50", at_most=10e3),
    Bound("groups: a sleeper's lateness, p99", SLEEPER, "p99", at_most=50e3),
    Bound("groups: a call, p99", CALLER, "p99", at_most=100e3),
    Bound("groups: one HTTP client, p99", ONE_CLIENT, "p99", at_most=250e3),
    Bound("groups: background beside the sleeper", SLEEPER, "kept", at_least=0.9),
    Bound("groups: background beside the calls", CALLER, "kept", at_least=0.9),
    Bound("groups: background beside the client", ONE_CLIENT, "kept", at_least=0.9),
]

ACTIVITY_ROWS = [
    *(
        Bound(f"activities: error at {period} ms{beside}", Micro(f"twoRoutes/pinwheel/{period}/{yielders}"), "share", at_most=0.02)
        for yielders, beside in ((0, ""), (2, ", yields"))
        for period in (1, 10)
    ),
    Bound("activities: an event of a trace", Micro("traceEvent/pinwheel"), "p50", at_most=30),
]

SIMULATION_ROW = Bound("simulation: seeds of a small test", Micro("simulation/pinwheel"), "rate", at_least=100)


CACHED_READ = "cachedRead/pinwheel"
SIZES_OF_SCAN = (4, 128)
STREAMS = [
    (f"{'direct' if direct else 'buffered'} {name}", f"{case}/pinwheel/{int(direct)}", Fio(pattern, MEBIBYTE, 4, direct))
    for name, case, pattern in (("FileReader", "streamIn", "read"), ("FileWriter", "streamOut", "write"))
    for direct in (True, False)
]


def file_rows() -> list[Row | Bound]:
    rows: list[Row | Bound] = [Row("files: cached read", OnDisk(CACHED_READ), OnDisk("cachedRead/pread"), at_most=1.3)]
    beside_sleeper = {"cached reads": CACHED_READ}

    for depth in (1, 32):
        name = f"directRead/pinwheel/{depth}"
        pair = OnDisk(name), Fio("randread", 4096, depth)
        rows.append(Row(f"files: {depth} in flight, rate", *pair, "rate", at_least=0.9))
        rows.append(Row(f"files: {depth} in flight, CPU", *pair, "cpu", at_most=1.2))
        beside_sleeper[f"{depth} in flight"] = name

    rows.append(Row("files: buffered write", OnDisk("bufferedWrite/pinwheel"), Fio("randwrite", 4096, 1, False, 64 * 4096), "rate"))

    for work, name, job in STREAMS:
        rows.append(Row(f"files: {work}", OnDisk(name), job, "rate", at_least=0.9))
        rows.append(Bound(f"files: {work}, memory", OnDisk(name, True), "memory", at_most=16 * MEBIBYTE, every_round=True))
        beside_sleeper[work] = name

    for size in SIZES_OF_SCAN:
        name = f"readBesideScan/pinwheel/{size}"
        alone = OnDisk("readBesideScan/pinwheel/0")
        rows.append(Row(f"files: beside a scan of {size} KiB", OnDisk(name), alone, "p99", at_most=3, ratio="beside/alone"))
        beside_sleeper[f"a scan of {size} KiB"] = name

    beside_sleeper["a removed file"] = "destroyRemoved/pinwheel"
    for work, name in beside_sleeper.items():
        rows.append(Bound(f"files: sleeper, {work}", OnDisk(name, True), "late", at_most=5e6, every_round=True))
    return rows


def level_rows() -> list[Row | Bound]:
    rows: list[Row | Bound] = []
    for how, all_at_once in ("one by one", False), ("all at once", True):
        silent = Scenario("silent", levels.silent_connections, (all_at_once,))
        rows.append(Bound(f"levels: silent, served {how}", silent, "bytes", at_most=500))

    silent = Scenario("silent", levels.silent_web_sockets)
    rows.append(Bound("WebSocket: a silent one", silent, "bytes", at_most=16 * 1024))

    for transport, with_tls in ("plain", False), ("TLS", True):
        skewed, even = (Scenario("even load", levels.busy_among_silent, (is_skewed, with_tls)) for is_skewed in (True, False))
        rows.append(Row(f"levels: skewed load, {transport}", skewed, even, "rate", at_least=0.9))

    steady = {"even load": (24, "/burn?us=1000"), "even load of GET /": (128, "/"), "one heavy client": (1, "/burn?us=1000")}
    for work, load in steady.items():
        adaptive, fixed = (Scenario("no moves", levels.steady_load, (*load, is_adaptive)) for is_adaptive in (True, False))
        rows.append(Row(f"levels: {work}", adaptive, fixed, "rate", at_least=0.98))
        rows.append(Bound(f"levels: {work}, moves", adaptive, "moves", at_most=0))

    overload, high_load = (Scenario("shedding", levels.offered_load, (share,)) for share in (2, 0.7))
    with_agents, equal = (Scenario("equal weights", levels.behind_haproxy, (agents,)) for agents in (True, False))
    late_stop, early_stop = (Scenario("stopping", levels.stopping_behind_haproxy, (seconds,)) for seconds in (5.5, 0.05))
    return [
        *rows,
        Bound("levels: twice capacity, in time", overload, "share", at_least=0.85),
        Bound("levels: twice capacity, not 200 or 503", overload, "failed", at_most=0, every_round=True),
        Bound("levels: 70% of capacity, refused", high_load, "refused", at_most=0, every_round=True),
        Bound("levels: 20 restarts, failed", Scenario("restarts", levels.restarts), "failed", at_most=0, every_round=True),
        Row("levels: HAProxy, in time", with_agents, equal, "rate", at_least=1.2),
        Bound("levels: HAProxy, failed at a stop", late_stop, "failed", at_most=0, every_round=True),
        Bound("levels: HAProxy, failed at early stop", early_stop, "failed", at_most=0, every_round=True),
    ]


def uses_disk(row: Row | Bound) -> bool:
    return isinstance(row.ours, OnDisk)


def lacks_peer(row: Row, programs: Path) -> bool:
    """H2O is built only where the system has its library."""
    return isinstance(row.peer, Served) and row.peer.server is Server.H2O and not (programs / "h2o-http").exists()


# What a desktop browser sends for a page of a site that it has visited, but for Host.
BROWSER_HEADERS = (
    "Connection: keep-alive",
    'sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24"',
    "sec-ch-ua-mobile: ?0",
    'sec-ch-ua-platform: "Linux"',
    "Upgrade-Insecure-Requests: 1",
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8",
    "Sec-Fetch-Site: same-origin",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-User: ?1",
    "Sec-Fetch-Dest: document",
    "Referer: http://127.0.0.1/api/resource1/7",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Accept-Language: en-GB,en;q=0.9",
    "Cookie: session=0123456789abcdef0123456789abcdef; theme=dark",
)


def server_rows(shards: int) -> list[Row]:
    """The targets are for one shard."""

    def row(work: str, ours: Server, peer: Server, load: Load, figure: str, **target: float) -> Row:
        pair = Served(ours, load, shards), Served(peer, load, shards)
        limits = target if shards == 1 else {}
        return Row(f"{work}, {shards} shard{'s' * (shards > 1)}", *pair, figure, limits.get("most"), limits.get("least"))

    plain, pipelined = Load("http", 128, 1), Load("http", 128, 16)
    rows = [
        row("HTTP CPU a request", Server.HTTP_NO_SPIN, Server.BARE, plain, "cpu", most=1.1),
        row("HTTP CPU a request", Server.HTTP_NO_SPIN, Server.H2O, plain, "cpu", most=0.9),
        row("HTTP CPU a request", Server.HTTP_NO_SPIN, Server.NGINX, plain, "cpu", most=1),
        row("HTTP rate, pipelined by 16", Server.HTTP, Server.NGINX, pipelined, "rate", least=10),
        row("GET CPU, pipelined by 32", Server.KV, Server.REDIS, Load("get", 50, 32), "cpu", most=0.5),
        row("SET CPU, pipelined by 32", Server.KV, Server.REDIS, Load("set", 50, 32), "cpu", most=0.5),
    ]
    if shards == 1:
        browsing = Load("http", 128, 1, "/api/resource500/7", BROWSER_HEADERS)
        rows.append(row("CPU a browser's request", Server.SITE, Server.H2O, browsing, "cpu", most=0.9))
        closing = Load("http", 128, 1, "/", ("Connection: close",))
        rows.append(row("CPU a short connection", Server.HTTP_NO_SPIN, Server.NGINX, closing, "cpu", most=0.9))
        rows.append(row("HTTPS CPU a request", Server.HTTPS, Server.NGINX_TLS, Load("https", 128, 1), "cpu", most=0.9))
        large = Load("http", 16, 1, f"/bytes?n={MEBIBYTE}")
        rows.append(row("CPU a 1 MiB reply", Server.HTTP_NO_SPIN, Server.H2O, large, "cpu", most=1))
        rows.append(row("CPU a 1 MiB file", Server.HTTP_FILES, Server.NGINX, Load("http", 16, 1, LARGE_FILE), "cpu", most=1.05))
        rows.append(row("CPU a proxied request", Server.PROXY, Server.NGINX_PROXY, plain, "cpu", most=0.85))
        rows.append(row("CPU a proxied request", Server.PROXY, Server.HAPROXY, plain, "cpu", most=1))
        multiplexed = Load("http2", 16, 32)
        rows.append(row("HTTP/2 CPU a request", Server.HTTP2, Server.BARE_HTTP2, multiplexed, "cpu", most=1.5))
        rows.append(row("HTTP/2 CPU a request", Server.HTTP2, Server.H2O, multiplexed, "cpu"))
        pair = Served(Server.HTTP2, Load("ws", 128, 1), 1), Served(Server.ECHO, Load("tcp", 128, 1), 1)
        apart = "WebSocket: CPU an echo", "TCP: CPU an echo"
        rows.append(Row("WebSocket: CPU an echo", *pair, "cpu", at_most=1.15, apart=apart))
        pair = Served(Server.HTTP_IDLE_GROUPS, plain, 1), Served(Server.HTTP_NO_SPIN, plain, 1)
        rows.append(beside_idle_groups("HTTP CPU", *pair, "cpu"))
    return rows


def own_rows(rows: Iterable[Row]) -> list[Row]:
    """Each of Pinwheel's cases once, as its own peer, named by the first row that has it."""
    own: dict[Case, Row] = {}
    for row in rows:
        named = zip(row.apart, (row.ours, row.peer)) if row.apart else [(row.work, row.ours)]
        for work, case in named:
            own.setdefault(case, Row(work, case, case, row.figure, stand_in=row.stand_in))
    return list(own.values())
