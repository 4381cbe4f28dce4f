#!/usr/bin/env python3
"""Checks the seams that the compiler cannot. Prints a line for each violation, and fails if there is one.

1. The platform. Kernel calls, real clocks and threads appear only under a `platform/linux` folder, or the simulation's
   own `platform/sim/linux`. A search of the text would miss what comes in through a header or a macro, so this reads
   the undefined symbols of each object file. The build must have unity off, so that an object is one source, and be at
   -O0, so that no call is optimised away.
2. The layers. Includes run from program to net to shard to core, and take from a lower layer only its public headers
   and its `detail/host.hpp`. The examples use no `detail` at all. The simulation stands in for the platforms, so it may
   use all of its own layer and of those below, and nothing else may use it.
3. The exchange. Of the HTTP code that knows no protocol, only the server's set-up includes a protocol's headers. The
   client speaks HTTP/1, and so may include those, and WebSocket's client may include the client's.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


def any_of(patterns: str) -> re.Pattern[str]:
    """Matches any of the regular expressions, which have blanks between them and `#` before a comment."""
    return re.compile("|".join(re.sub(r"#.*", "", patterns).split()))


# ---- The platform

# Nobody can list all the C functions that reach the kernel, so this lists those that do not. Each matches a whole name.
ALLOWED_C = any_of(r"""
    # What the compiler calls by itself.
    _GLOBAL_OFFSET_TABLE_ _Unwind_Resume __cxa_\w+ __dso_handle __dynamic_cast __gxx_personality_v0 __tls_get_addr
    __errno_location __libc_single_threaded __stack_chk_(fail|guard) __assert_fail __popcountdi2 __u?(div|mod)ti3
    __aarch64_(cas|swp|ldadd|ldclr|ldset|ldeor)\w+

    # Memory, text and numbers.
    malloc calloc realloc aligned_alloc free
    bcmp mem(chr|cmp|cpy|mem|move|rchr|set) str(chr|cmp|len|ncmp|ncpy|nlen|rchr|str) strto(d|u?ll?) v?snprintf
    localeconv strerror_r
    (ceil|exp|exp2|floor|fmod|log|log2|ll?round|pow|round|sqrt)[fl]?
    hton[ls] ntoh[ls] inet_(ntop|pton) gai_strerror gmtime_r

    # A mutex is held for a moment, and never across a wait, so it cannot decide which thread runs.
    pthread_mutex_(lock|trylock|unlock) pthread_once __once_proxy

    # A thread may know which one it is, and a broken program may end.
    pthread_self abort

    # The switch between fibers, from Boost.Context.
    (jump|make|ontop)_fcontext

    # uriparser, wslay and nghttp2, which work on memory alone.
    uri[A-Z]\w+A wslay_frame_\w+ nghttp2_\w+

    # OpenSSL, as far as it works on memory. DENIED_OPENSSL takes some of these back.
    (ASN1|CRYPTO|ERR|EVP|OPENSSL|SSL|TLS|X509)_\w+ PEM_read_bio_\w+ a2i_IPADDRESS i2d_X509_(AUX|CRL) GENERAL_NAMES_free
    BIO_(new|new_mem_buf|s_mem|free|ctrl|get_new_index|meth_\w+|[gs]et_data|set_init|(set|clear|test)_flags)
""")

# The functions of those families that open a file, or make a BIO for a socket or a file.
DENIED_OPENSSL = any_of(r"""
    SSL_set_[rw]?fd SSL_sendfile
    (?!SSL_CTX_get_cert_store)(SSL|X509|ERR)_\w*_(file|fp|dir|paths|path|locations|store)(_ex)?
""")

# C++ has too many harmless symbols to list, so this lists the others. Each may match a part of a demangled name.
DENIED_CPP = any_of(r"""
    std::chrono::.*_clock::now\(
    std::j?thread:: std::this_thread:: std::condition_variable(_any)?::(wait|notify) _M_futex_wait
    std::basic_([io]?fstream|filebuf)< std::__basic_file< std::filesystem:: std::random_device::
    std::w?(cin|cout|cerr|clog)$ fmt::v\d+::(detail::)?v?print
""")


@dataclass(frozen=True)
class Exemption:
    reason: str
    symbols: re.Pattern[str]


EXEMPTIONS = {
    "core/src/sched/stack_pool.cpp": Exemption(
        "Stack mapping: a fiber needs real memory and a real guard page on any platform.",
        any_of("mmap munmap mprotect madvise sysconf syscall"),
    ),
    "net/src/platform/sim/simulate.cpp": Exemption(
        "PINWHEEL_SEED is read before a simulation starts.",
        any_of("getenv"),
    ),
    "net/src/platform/sim/tls_randomness.cpp": Exemption(
        "It takes OpenSSL's randomness over.",
        any_of("RAND_[gs]et_rand_method"),
    ),
}


def undefined_symbols(object_file: Path) -> Iterator[tuple[str, bool]]:
    """Gives each symbol demangled, and whether it is one of C++."""

    def listed(*options: str) -> list[str]:
        command = ["nm", "--undefined-only", "--no-sort", "--format=just-symbols", *options, str(object_file)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()

    for raw, demangled in zip(listed(), listed("--demangle"), strict=True):
        yield demangled, raw.startswith("_Z")


def needs_platform(symbol: str, is_cpp: bool) -> bool:
    if is_cpp:
        # Pinwheel's own functions may take such types as arguments. Each is judged where it is defined.
        return not symbol.startswith("pinwheel::") and DENIED_CPP.search(symbol) is not None
    return not ALLOWED_C.fullmatch(symbol) or DENIED_OPENSSL.fullmatch(symbol) is not None


def object_files(build: Path) -> dict[Path, Path]:
    """The object file of each source that the build compiles."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        objects[Path(entry["file"]).resolve()] = Path(entry["directory"], words[words.index("-o") + 1])
    return objects


def platform_violations(root: Path, build: Path) -> Iterator[str]:
    objects = object_files(build)
    for source in sorted(source for folder in FOLDERS for source in root.glob(f"{folder}/src/**/*.cpp")):
        name = source.relative_to(root).as_posix()
        if re.search(r"/platform/(sim/)?linux/", name):
            continue
        if source not in objects or not objects[source].exists():
            yield f"{name}: has no object file of its own in {build}; build there with unity off"
            continue
        for symbol, is_cpp in undefined_symbols(objects[source]):
            is_exempt = name in EXEMPTIONS and EXEMPTIONS[name].symbols.fullmatch(symbol)
            if needs_platform(symbol, is_cpp) and not is_exempt:
                yield f"{name}: uses {symbol}, which only files under platform/linux may"


# ---- The layers

FOLDERS = ["core", "shard", "net"]
LAYERS = [*FOLDERS, "program", "examples"]  # from the lowest up; the last two live in net/

REACTOR_INTERNALS = re.compile(r"\bthis(Scheduler|FiberPool|StopPolicy|Timers|Reactor)\b")
DETAIL_NAMESPACE = re.compile(r"\bdetail\s*::|::\s*detail\b|\bnamespace\s+(\w+\s*=\s*)?detail\b|\bPINWHEEL_DETAIL_")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
# Literals are matched so that a `//` inside one is not taken for a comment.
COMMENT_OR_LITERAL = re.compile(r"""(//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)


def layer_of(name: str) -> str:
    """`name` is a path from the top of the tree."""
    if name.startswith("net/examples/"):
        return "examples"
    if name.startswith("net/") and re.search(r"/program(/|\.hpp$)", name):
        return "program"
    return name.partition("/")[0]


def code_lines(file: Path) -> Iterator[tuple[int, str]]:
    """Each line without its comments, and its number."""

    def without_comment(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found[1] else found[0]

    return enumerate(COMMENT_OR_LITERAL.sub(without_comment, file.read_text(encoding="utf-8")).split("\n"), start=1)


def resolve_include(root: Path, file: Path, written: str) -> str | None:
    """The header's path from the top of the tree, or None if the header is not Pinwheel's."""
    name = file.relative_to(root)
    sources = [root / each / "src" for each in (FOLDERS if is_simulation(name.as_posix()) else name.parts[:1])]
    for folder in [file.parent, *sources, *(root / each / "include" for each in FOLDERS)]:
        header = (folder / written).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root).as_posix()
    return None


def is_simulation(name: str) -> bool:
    return "/platform/sim/" in name or name.endswith("/pinwheel/sim.hpp")


def include_fault(name: str, header: str) -> str | None:
    """What is wrong if the file `name` includes `header`."""
    layer, other = layer_of(name), layer_of(header)
    if is_simulation(header) and not is_simulation(name):
        return "which only the simulation may"
    if other == layer:
        return None
    if other not in LAYERS or LAYERS.index(other) > LAYERS.index(layer):
        return f"which is not below {layer}"
    if is_simulation(name) or ("/include/" in header and "/detail/" not in header):
        return None
    if layer == "examples":
        return "but an example may use only public headers"
    if header == f"{other}/include/pinwheel/{other}/detail/host.hpp":
        return None
    return f"but only the public headers and detail/host.hpp of {other} are open to {layer}"


def exchange_fault(name: str, header: str) -> str | None:
    """What is wrong if the file `name` includes `header`."""
    # Three folders are the exchange's own. Any other is a protocol, or like one is built on the exchange.
    protocol = re.match(r"net/src/http/(?!request/|response/|routing/)\w+/", header)
    if protocol is None or name.startswith(protocol[0]) or name == "net/src/http/server.cpp":
        return None
    if name.startswith("net/src/http/client/") and protocol[0] == "net/src/http/h1/":
        return None
    if name == "net/src/http/ws/connect.cpp" and protocol[0] == "net/src/http/client/":
        return None
    return "but only net/src/http/server.cpp may choose a protocol"


def layer_violations(root: Path) -> Iterator[str]:
    for file in sorted(file for folder in FOLDERS for file in root.glob(f"{folder}/**/*.[ch]pp")):
        name = file.relative_to(root).as_posix()
        layer = layer_of(name)
        for number, line in code_lines(file):
            included = INCLUDE.match(line)
            header = resolve_include(root, file, included[1]) if included else None
            fault = (include_fault(name, header) or exchange_fault(name, header)) if header else None
            if fault:
                yield f"{name}:{number}: includes {header}, {fault}"
            internal = REACTOR_INTERNALS.search(line)
            if internal and layer != "core":
                yield f"{name}:{number}: names {internal[0]}; ask for what it needs through core's detail/host.hpp"
            if layer == "examples" and DETAIL_NAMESPACE.search(line):
                yield f"{name}:{number}: uses detail, but an example may use only public names"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="a build folder with the libraries' objects, as .ci/build-without-unity makes")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the top of the tree")
    arguments = parser.parse_args()
    root = arguments.root.resolve()

    violations = [*platform_violations(root, arguments.build), *layer_violations(root)]
    for violation in violations:
        print(violation)
    if violations:
        print(f"{parser.prog}: the rules, and the C functions that any file may use, are in this script", file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
