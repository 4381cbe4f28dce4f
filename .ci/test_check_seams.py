"""Plants each kind of violation in a small tree, and expects check_seams.py to name it. Nothing planted is ever run."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from check_seams import EXEMPTIONS

HERE = Path(__file__).resolve().parent
HEADERS = [
    "core/include/pinwheel/core.hpp",
    "core/include/pinwheel/core/fiber.hpp",
    "core/include/pinwheel/core/detail/host.hpp",
    "core/include/pinwheel/core/detail/sched/wait.hpp",
    "core/src/loop/loop.hpp",
    "shard/include/pinwheel/shard.hpp",
    "shard/include/pinwheel/shard/detail/host.hpp",
    "shard/include/pinwheel/shard/detail/messaging/post.hpp",
    "net/include/pinwheel/net.hpp",
    "net/include/pinwheel/net/detail/socket/socket.hpp",
    "net/include/pinwheel/program.hpp",
    "net/include/pinwheel/sim.hpp",
    "core/src/platform/sim/world.hpp",
    "net/src/platform/sim/run.hpp",
    "net/src/http/h1/connection.hpp",
    "tests/support/support.hpp",
]


class TreeTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.commands = []
        for header in HEADERS:
            self.write(header, "")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        return path

    def compile(self, name, headers, body):
        """Makes a source that has the statements of `body` in a function."""
        includes = "".join(f"#include <{header}>\n" for header in headers.split())
        source = self.write(name, f"{includes}void planted(char* text, int number) {{ {body} }}")
        command = [os.environ.get("CXX", "c++"), "-std=c++23", "-w", "-o", f"{len(self.commands)}.o", "-c", str(source)]
        subprocess.run(command, cwd=self.root, check=True)
        self.commands.append({"directory": str(self.root), "command": shlex.join(command), "file": str(source)})

    def findings(self):
        self.write("compile_commands.json", json.dumps(self.commands))
        command = [sys.executable, "-B", HERE / "check_seams.py", self.root, "--root", self.root]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 1 if result.stdout else 0, result.stderr)
        return result.stdout

    def assert_uses(self, name, *symbols):
        lines = [line for line in self.findings().splitlines() if line.startswith(f"{name}: uses ")]
        for symbol in symbols:
            self.assertTrue(any(symbol in line for line in lines), f"{symbol} is not in {lines}")


class Platform(TreeTest):
    def test_a_kernel_call_in_each_library(self):
        names = ["core/src/io/a.cpp", "shard/src/runtime/a.cpp", "net/src/socket/a.cpp", "net/src/program/a.cpp"]
        for name in names:
            self.compile(name, "unistd.h", "close(number);")
        self.assertEqual([line.partition(",")[0] for line in self.findings().splitlines()],
                         [f"{name}: uses close" for name in sorted(names)])

    def test_only_platform_linux_may_make_one(self):
        self.compile("core/src/platform/linux/a.cpp", "unistd.h", "close(number);")
        self.compile("net/src/program/platform/linux/a.cpp", "unistd.h", "close(number);")
        self.compile("core/src/platform/sim/linux/a.cpp", "unistd.h", "close(number);")
        self.assertEqual(self.findings(), "")
        self.compile("core/src/platform/sim/a.cpp", "unistd.h", "close(number);")
        self.assert_uses("core/src/platform/sim/a.cpp", "close")
        self.compile("core/src/platform/a.cpp", "unistd.h", "close(number);")
        self.assert_uses("core/src/platform/a.cpp", "close")

    def test_a_c_function_that_nobody_thought_of(self):
        self.compile("core/src/a.cpp", "sys/statvfs.h", "statvfs(text, nullptr);")
        self.assert_uses("core/src/a.cpp", "statvfs")

    def test_work_on_memory_passes(self):
        body = """std::mutex mutex; std::lock_guard lock{mutex}; std::memmove(text, text + 1, std::strlen(text));
                  BIO_free(BIO_new_mem_buf(text, number)); SSL_free(SSL_new(nullptr)); throw std::runtime_error{text};"""
        self.compile("net/src/a.cpp", "cstring mutex stdexcept openssl/ssl.h", body)
        self.assertEqual(self.findings(), "")

    def test_clocks(self):
        self.compile("core/src/a.cpp", "chrono", "std::chrono::steady_clock::now(); std::chrono::system_clock::now();")
        self.assert_uses("core/src/a.cpp", "steady_clock::now", "system_clock::now")

    def test_threads_and_their_waits(self):
        body = """std::thread{[] {}}.join(); std::this_thread::sleep_for(std::chrono::seconds{number});
                  std::unique_lock<std::mutex> lock; std::condition_variable signal; signal.wait(lock); signal.notify_one();
                  std::future<void>{}.wait(); std::atomic<int>{}.wait(number);"""
        self.compile("shard/src/a.cpp", "atomic condition_variable future thread", body)
        self.assert_uses("shard/src/a.cpp", "thread::_M_start_thread", "thread::join", "nanosleep",
                         "condition_variable::wait", "condition_variable::notify_one", "_M_futex_wait", "syscall")

    def test_files_streams_and_randomness(self):
        body = "std::ifstream{text}; std::filesystem::exists(text); std::random_device{}(); std::cerr << text;"
        self.compile("shard/src/a.cpp", "filesystem fstream iostream random", body)
        self.assert_uses("shard/src/a.cpp", "basic_ifstream", "filesystem::status", "random_device", "std::cerr")

    def test_hwloc(self):
        self.compile("shard/src/a.cpp", "hwloc.h", "hwloc_topology_load(nullptr);")
        self.assert_uses("shard/src/a.cpp", "hwloc_topology_load")

    def test_openssls_sockets_and_files(self):
        body = """BIO_new_socket(number, 0); BIO_s_file(); BIO_new_file(text, text); SSL_set_fd(nullptr, number);
                  SSL_CTX_use_PrivateKey_file(nullptr, text, 0); SSL_CTX_set_default_verify_paths(nullptr);"""
        self.compile("net/src/a.cpp", "openssl/ssl.h", body)
        self.assert_uses("net/src/a.cpp", "BIO_new_socket", "BIO_s_file", "BIO_new_file", "SSL_set_fd",
                         "SSL_CTX_use_PrivateKey_file", "SSL_CTX_set_default_verify_paths")

    def test_an_exemption_is_for_its_own_file_and_symbols(self):
        for name in "core/src/sched/stack_pool.cpp", "core/src/sched/other.cpp":
            self.compile(name, "sys/mman.h sys/socket.h", "munmap(text, number); listen(number, 1);")
        self.assert_uses("core/src/sched/other.cpp", "munmap")
        self.assert_uses("core/src/sched/stack_pool.cpp", "listen")
        self.assertNotIn("stack_pool.cpp: uses munmap", self.findings())

    def test_each_exempt_file_exists(self):
        for name in EXEMPTIONS:
            self.assertTrue((HERE.parent / name).is_file(), name)

    def test_a_source_that_was_not_compiled_alone(self):
        self.write("core/src/a.cpp", "")
        self.assertIn("core/src/a.cpp: has no object file of its own", self.findings())


class Layers(TreeTest):
    def test_what_is_allowed(self):
        self.write("core/src/a.hpp", '#include "loop/loop.hpp"\nauto& scheduler = thisScheduler();')
        self.write("net/src/a.hpp", """#include <pinwheel/core/fiber.hpp>
                                       #include <pinwheel/core/detail/host.hpp>
                                       #include <pinwheel/shard/detail/host.hpp>
                                       #include <pinwheel/net/detail/socket/socket.hpp>
                                       #include <boost/beast/core/detail/base64.hpp>
                                       // thisScheduler is for core alone.""")
        self.write("net/src/platform/sim/a.hpp", '#include "platform/sim/world.hpp"\n#include "loop/loop.hpp"')
        self.write("net/examples/a/main.cpp", "#include <pinwheel/program.hpp>\nint detail; /* no detail::name */")
        self.assertEqual(self.findings(), "")

    def test_each_violation(self):
        internals = ["thisScheduler", "thisFiberPool", "thisStopPolicy", "thisTimers", "thisReactor"]
        for name, line, expected in [
            ("shard/src/a.hpp", "#include <pinwheel/core/detail/sched/wait.hpp>", "only the public headers"),
            ("shard/include/pinwheel/shard/a.hpp", '# include "pinwheel/core/detail/sched/wait.hpp"', "only the public"),
            ("shard/src/a.hpp", '#include "../../core/src/loop/loop.hpp"', "only the public headers"),
            ("net/src/a.hpp", "#include <pinwheel/shard/detail/messaging/post.hpp>", "only the public headers"),
            ("net/src/program/a.hpp", "#include <pinwheel/net/detail/socket/socket.hpp>", "only the public headers"),
            ("core/src/a.hpp", "#include <pinwheel/shard.hpp>", "not below core"),
            ("core/src/a.hpp", '#include "../../tests/support/support.hpp"', "not below core"),
            ("shard/src/a.hpp", "#include <pinwheel/net.hpp>", "not below shard"),
            ("net/include/pinwheel/net/a.hpp", "#include <pinwheel/program.hpp>", "not below net"),
            ("core/src/a.hpp", '#include "platform/sim/world.hpp"', "only the simulation may"),
            ("net/src/a.hpp", "#include <pinwheel/sim.hpp>", "only the simulation may"),
            ("core/src/platform/sim/a.hpp", '#include "platform/sim/run.hpp"', "not below core"),
            ("net/src/http/a.hpp", '#include "http/h1/connection.hpp"', "may choose a protocol"),
            ("net/src/http/routing/a.hpp", '#include "http/h1/connection.hpp"', "may choose a protocol"),
            ("net/src/http/static/a.hpp", '#include "http/h1/connection.hpp"', "may choose a protocol"),
            ("net/examples/a/main.cpp", "#include <pinwheel/core/detail/host.hpp>", "only public headers"),
            ("net/examples/a/main.cpp", "#include <pinwheel/net/detail/socket/socket.hpp>", "only public headers"),
            ("net/examples/a/main.cpp", 'auto text = "http://" + detail::printable(name);', "uses detail"),
            ("net/examples/a/main.cpp", "using namespace pinwheel::detail;", "uses detail"),
            *(("shard/src/a.hpp", f"detail::{each}().run();", f"names {each}") for each in internals),
            ("net/include/pinwheel/net/a.hpp", "auto* reactor = thisReactor;", "names thisReactor"),
        ]:
            with self.subTest(name=name, line=line):
                planted = self.write(name, "/* Two\nlines. */\n" + line)
                found = self.findings()
                planted.unlink()
                self.assertRegex(found, rf"\A{name}:3: .*{expected}.*\n\Z")


if __name__ == "__main__":
    unittest.main()
