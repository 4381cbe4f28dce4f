"""Writes the manual's whole programs into a folder, and prints the paths of the separate ones as a CMake list.

Most of the time that a small program takes to compile goes into headers and templates that all of them share. So
programs.cpp has every program, each in a namespace of its own, and runs the one that its first argument names.

There, a program can lean on a header that only another includes. So each is also written alone, as its page shows it.
Its part above `main` is written as a header too, for a test that puts that part to harder use.
"""

import re
import sys
from pathlib import Path

from pages import Program, all_programs, with_free_ports

INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)

DISPATCH = """
namespace {

int callMain(int (*entry)(), int, char**) { return entry(); }
[[maybe_unused]] int callMain(int (*entry)(int, char**), int argc, char** argv) { return entry(argc, argv); }

} // namespace

int main(int argc, char** argv) {
    using Entry = int (*)(int, char**);
    const std::map<std::string, Entry> programs{
%s    };
    if (argc < 2) return 2;
    return programs.at(argv[1])(argc - 1, argv + 1);
}
"""


def located(program: Program, code: str) -> str:
    """Makes the compiler's messages name the page and its line."""
    return f'#line {program.code.line} "{program.page}"\n{code}'


def in_namespace(program: Program) -> str:
    code = INCLUDE.sub("", with_free_ports(program.code.text))
    code = code.rstrip().removesuffix("}") + "    return 0;\n}\n"  # only the global main may leave out its return
    return f"namespace {program.name} {{\n{located(program, code)}}}\n"


def as_one_unit(programs: list[Program]) -> str:
    includes = {line for program in programs for line in INCLUDE.findall(program.code.text)}
    includes |= {"#include <map>", "#include <string>"}
    entries = "".join(
        f'        {{"{program.name}", [](int c, char** v) {{ return callMain({program.name}::main, c, v); }}}},\n'
        for program in programs
    )
    return "\n".join([*sorted(includes), *map(in_namespace, programs), DISPATCH % entries])


def write_if_changed(path: Path, text: str) -> None:
    """A file that is rewritten is compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def main() -> None:
    folder = Path(sys.argv[1])
    programs = all_programs()
    write_if_changed(folder / "programs.cpp", as_one_unit(programs))
    separate = {folder / f"{program.name}.cpp": located(program, program.code.text) for program in programs}
    for path, code in separate.items():
        write_if_changed(path, code)
    for program in programs:
        part_to_copy = program.code.text.partition("int main(")[0]
        write_if_changed(folder / f"{program.name}.hpp", "#pragma once\n" + located(program, part_to_copy))
    print(";".join(map(str, separate)), end="")


if __name__ == "__main__":
    main()
