"""Configures users' projects, and compiles none. PINWHEEL_PREFIX is an install of the static libraries."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = os.environ["PINWHEEL_PREFIX"]
WITHOUT_URIPARSER = "-DCMAKE_DISABLE_FIND_PACKAGE_uriparser=ON"
WITHOUT_CLI11 = "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"
SAY_IF_PROGRAM_EXISTS = 'if(TARGET pinwheel::program)\n    message("<program>")\nendif()'


class ProjectTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")

    def configure(self, *lines, options=()):
        """Gives the status, and the output as one line."""
        self.write("CMakeLists.txt", "\n".join(["cmake_minimum_required(VERSION 3.20)", "project(user CXX)", *lines]))
        self.write("main.cpp", "int main() {}")
        command = ["cmake", "-B", "build", "-G", "Ninja", "-Werror=dev", f"-DCMAKE_PREFIX_PATH={PREFIX}", *options]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        return result.returncode, " ".join((result.stdout + result.stderr).split())

    def assert_works(self, *lines, options=()):
        program = ["add_executable(main main.cpp)", "target_link_libraries(main PRIVATE pinwheel::net)"]
        status, output = self.configure(*lines, *program, options=options)
        self.assertEqual(status, 0, output)
        return output

    def assert_refused(self, pattern, *lines, options=()):
        status, output = self.configure(*lines, options=options)
        self.assertNotEqual(status, 0, output)
        self.assertRegex(output, pattern)

    def own_fmt(self, version):
        """The line that makes a user's own fmt::fmt."""
        self.write("fmt/include/fmt/core.h", f"#define FMT_VERSION {version}")
        return (
            "add_library(fmt::fmt INTERFACE IMPORTED)\n"
            f"target_include_directories(fmt::fmt INTERFACE $<BUILD_INTERFACE:{self.folder}/fmt/include>)"
        )

    def own_hwloc(self, interface):
        """The prefix of a stand-in for hwloc."""
        self.write(f"{interface}/include/hwloc.h", f"#define HWLOC_API_VERSION {interface}")
        self.write(f"{interface}/lib/libhwloc.so", "")
        return self.folder / interface


class EitherWay:
    """What holds for both the installed package and the subproject. USE is the line that brings Pinwheel in."""

    def test_own_find_modules_are_neither_used_nor_changed(self):
        for name in ["Boost", "CLI11", "fmt", "Hwloc", "hwloc", "nlohmann_json", "OpenSSL", "Threads"]:
            self.write(f"modules/Find{name}.cmake", "message(FATAL_ERROR wrong)")
        output = self.assert_works(
            "set(CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/modules)",
            "set(Boost_LIBRARIES mine)",
            self.USE,
            'message("<${CMAKE_MODULE_PATH}|${Boost_LIBRARIES}|${Hwloc_LIBRARY}>")',
        )
        self.assertIn(f"<{self.folder}/modules|mine|>", output)

    def test_own_hwloc_target_may_come_first(self):
        self.assert_works("add_library(Hwloc::hwloc INTERFACE IMPORTED)", self.USE)

    def test_own_hwloc_target_may_come_later(self):
        self.assert_works(self.USE, "add_library(Hwloc::hwloc INTERFACE IMPORTED)")

    def test_the_hwloc_that_the_user_found_is_the_one_linked(self):
        hwloc = self.own_hwloc("0x00020500")
        self.assert_works(self.USE, options=[f"-DHwloc_LIBRARY={hwloc}/lib/libhwloc.so"])
        self.assertIn(f"{hwloc}/lib/libhwloc.so", (self.folder / "build/build.ninja").read_text())

    def test_old_compiler(self):
        older = "-w -U__GNUC__ -D__GNUC__=11 -U__clang_major__ -D__clang_major__=18"
        pattern = r"needs (GCC 12 or later, but \S+ is GCC 11|Clang 19 or later, but \S+ is Clang 18)\."
        self.assert_refused(pattern, self.USE, options=[f"-DCMAKE_CXX_FLAGS={older}"])

    def test_old_standard_library(self):
        self.write("old/version", "#undef _GLIBCXX_RELEASE\n#define _GLIBCXX_RELEASE 11")
        self.write("old/cstddef", "")
        pattern = r"libstdc\+\+ 12 or later, but \S+ uses libstdc\+\+ 11\."
        self.assert_refused(pattern, self.USE, options=[f"-DCMAKE_CXX_FLAGS=-I{self.folder}/old"])

    def test_old_hwloc_and_the_remedy(self):
        old, new = self.own_hwloc("0x00020400"), self.own_hwloc("0x00020500")
        self.assert_refused(r"needs hwloc 2\.5 or later, but .* hwloc 2\.4\.", self.USE, options=[f"-DHwloc_ROOT={old}"])
        self.assert_works(self.USE, options=[f"-DHwloc_ROOT={new}"])

    def test_old_fmt_package(self):
        self.write("old/fmt-config.cmake", "")
        self.write("old/fmt-config-version.cmake", "set(PACKAGE_VERSION 8.1.1)")
        only_old = [
            "macro(find_package name)",  # hides the system's {fmt}, which would rightly be chosen
            '    if("${name}" STREQUAL fmt)',
            "        _find_package(${ARGV} PATHS ${CMAKE_SOURCE_DIR}/old NO_DEFAULT_PATH)",
            "    else()",
            "        _find_package(${ARGV})",
            "    endif()",
            "endmacro()",
        ]
        self.assert_refused(r'package "fmt" .* version "\d+".* version: 8\.1\.1', *only_old, self.USE)

    def test_old_fmt_target(self):
        self.assert_refused(r"Pinwheel .* \{fmt\} \d+.*, but fmt::fmt is \{fmt\} 8\.", self.own_fmt(80101), self.USE)


class Subproject(EitherWay, ProjectTest):
    USE = f'add_subdirectory("{ROOT}" pinwheel)'

    def test_a_parent_that_builds_fmt_and_does_not_install_it(self):
        own = ["add_library(fmt STATIC main.cpp)", "add_library(fmt::fmt ALIAS fmt)"]
        self.assert_works(*own, "set(PINWHEEL_INSTALL OFF)", self.USE)

    def test_with_cli11_it_has_the_program_library(self):
        output = self.assert_works(self.USE, SAY_IF_PROGRAM_EXISTS)
        self.assertIn("<program>", output)
        self.assertNotIn("CLI11", output)

    def test_without_cli11_it_leaves_that_library_out_and_says_so_once(self):
        output = self.assert_works(self.USE, SAY_IF_PROGRAM_EXISTS, options=[WITHOUT_CLI11])
        self.assertNotIn("<program>", output)
        self.assertEqual(output.count("CLI11"), 1)
        self.assertIn("leaving out pinwheel::program", output)
        self.assertNotIn("src/program/", (self.folder / "build/build.ninja").read_text())
        libraries = (self.folder / "build/pinwheel/pinwheel.pc").read_text()
        self.assertIn("-L${libdir} -lpinwheel_sim -lpinwheel_net -lpinwheel_shard -lpinwheel_core ", libraries)

    def test_without_liburing_it_leaves_the_ring_out_and_says_so_once(self):
        self.write("old/liburing.h", "")
        output = self.assert_works(self.USE, options=[f"-DPINWHEEL_URING_INCLUDE_DIR={self.folder}/old"])
        self.assertEqual(output.count("needs liburing 2.3"), 1)
        self.assertIn("files will use helper threads", output)
        self.assertNotRegex((self.folder / "build/build.ninja").read_text(), r"uring\.cpp\.o|liburing\.so")
        self.assertNotIn("uring", (self.folder / "build/pinwheel/pinwheel.pc").read_text())

    def test_without_uriparser_it_leaves_the_client_out_and_says_so_once(self):
        output = self.assert_works(self.USE, options=[WITHOUT_URIPARSER])
        self.assertEqual(output.count("leaving out the HTTP client"), 1)
        self.assertNotRegex((self.folder / "build/build.ninja").read_text(), r"http/client/|liburiparser")
        self.assertNotIn("uriparser", (self.folder / "build/pinwheel/pinwheel.pc").read_text())

    def test_without_nghttp2_and_wslay_it_leaves_their_protocols_out_and_says_so_once(self):
        missing = [f"-DPINWHEEL_{name}_INCLUDE_DIR={self.folder}" for name in ("NGHTTP2", "WSLAY")]
        output = self.assert_works(self.USE, options=missing)
        self.assertEqual((output.count("HTTP/2 needs nghttp2"), output.count("WebSocket needs wslay")), (1, 1))
        self.assertNotRegex((self.folder / "build/build.ninja").read_text(), r"http/(h2|ws)/|libnghttp2|libwslay|PINWHEEL_HTTP2")
        self.assertNotRegex((self.folder / "build/pinwheel/pinwheel.pc").read_text(), "nghttp2|wslay")
        self.assert_refused("libnghttp2-dev", self.USE, options=[*missing, "-DPINWHEEL_BUILD_PROGRAMS=ON"])

    def test_the_programs_need_uriparser(self):
        self.assert_refused("liburiparser-dev", self.USE, options=[WITHOUT_URIPARSER, "-DPINWHEEL_BUILD_PROGRAMS=ON"])

    def test_the_programs_need_cli11(self):
        self.assert_refused("CLI11", self.USE, options=[WITHOUT_CLI11, "-DPINWHEEL_BUILD_PROGRAMS=ON"])

    def test_a_parents_own_cli11_is_used(self):
        own = ["add_library(CLI11 INTERFACE)", "add_library(CLI11::CLI11 ALIAS CLI11)"]
        self.assertIn("<program>", self.assert_works(*own, self.USE, SAY_IF_PROGRAM_EXISTS, options=[WITHOUT_CLI11]))

    def test_a_parents_own_cli11_may_come_later(self):
        self.assert_works(self.USE, "add_library(CLI11 INTERFACE)", "add_library(CLI11::CLI11 ALIAS CLI11)")


class Package(EitherWay, ProjectTest):
    USE = "find_package(pinwheel 1 REQUIRED)"

    def test_components(self):
        output = self.assert_works(
            "find_package(pinwheel REQUIRED COMPONENTS core shard net program OPTIONAL_COMPONENTS nett)",
            'message("<${pinwheel_net_FOUND}|${pinwheel_program_FOUND}|${pinwheel_nett_FOUND}>")',
        )
        self.assertIn("<TRUE|TRUE|FALSE>", output)

    def test_the_program_library_needs_no_cli11(self):
        self.assertIn("<program>", self.assert_works(self.USE, SAY_IF_PROGRAM_EXISTS, options=[WITHOUT_CLI11]))

    def test_unknown_component(self):
        for name in ["pinwheel", "Pinwheel"]:
            message = "no component 'nett'. It has: core, shard, net, program"
            self.assert_refused(message, f"find_package({name} REQUIRED net nett)")

    def test_a_quiet_failure_says_nothing_and_makes_no_target(self):
        status, output = self.configure(
            "find_package(pinwheel QUIET)",
            "if(NOT pinwheel_FOUND AND NOT TARGET pinwheel::core)",
            '    message("<absent|${CMAKE_MODULE_PATH}>")',
            "endif()",
            options=[f"-DHwloc_ROOT={self.own_hwloc('0x00010b00')}"],
        )
        self.assertEqual(status, 0, output)
        self.assertIn("<absent|>", output)
        self.assertNotRegex(output, "Found|Warning|hwloc")

    def test_it_may_be_found_twice_and_in_a_subdirectory(self):
        self.write("inner/CMakeLists.txt", self.USE)
        self.assert_works("add_subdirectory(inner)", self.USE, self.USE)

    def test_a_later_fmt_than_the_libraries_were_built_with(self):
        self.assert_refused(r"built with \{fmt\} \d+, but fmt::fmt is \{fmt\} 99\.", self.own_fmt(990000), self.USE)


if __name__ == "__main__":
    unittest.main()
