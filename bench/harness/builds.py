"""Builds what is measured: the working tree, and an earlier commit with the same compiler and options."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKING_BUILD = ROOT / "build-compare"
COMMIT_BUILDS = ROOT / "build-against"

# The entries of CMake's cache that decide what code is made.
SETTINGS = (
    "BUILD_SHARED_LIBS",
    "CMAKE_BUILD_TYPE",
    "CMAKE_CXX_COMPILER",
    "CMAKE_CXX_FLAGS",
    "CMAKE_CXX_FLAGS_RELEASE",
    "CMAKE_EXE_LINKER_FLAGS",
    "CMAKE_INTERPROCEDURAL_OPTIMIZATION",
    "CMAKE_UNITY_BUILD",
    "PINWHEEL_SANITIZE",
    "PINWHEEL_TLS",
)


def resolve_commit(name: str) -> str:
    """The full hash of the commit that git knows by this name."""
    command = ["git", "-C", ROOT, "rev-parse", "--verify", "--quiet", "--end-of-options", name.strip() + "^{commit}"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{name!r} is not a commit of the repository in {ROOT}")
    return result.stdout.strip()


def read_settings(build: Path) -> dict[str, str]:
    settings = {}
    for line in (build / "CMakeCache.txt").read_text().splitlines():
        entry, _, value = line.partition("=")
        name = entry.partition(":")[0]
        if name in SETTINGS:
            settings[name] = value
    return settings


def compile_tree(source: Path, build: Path, options: list[str]) -> None:
    command = [source / "cmake/build", build, "all", "-DPINWHEEL_BUILD_TESTS=OFF", *options]
    if subprocess.run(command).returncode != 0:
        raise RuntimeError(f"the build in {build} failed")


def build_working_tree() -> Path:
    """Gives the folder of its programs."""
    compile_tree(ROOT, WORKING_BUILD, ["-DCMAKE_BUILD_TYPE=Release"])
    return WORKING_BUILD / "bin"


def build_commit(commit: str) -> Path:
    """Gives the folder of its programs. The working tree must have been configured: its settings are copied."""
    settings = read_settings(WORKING_BUILD)
    options = [f"-D{name}={value}" for name, value in sorted(settings.items())]
    compiler = subprocess.check_output([settings["CMAKE_CXX_COMPILER"], "--version"], text=True).splitlines()[0]
    recipe = "\n".join([compiler, *options, ""])

    folder = COMMIT_BUILDS / commit
    source = folder / "source"
    build = folder / "build"
    stamp = folder / "built-with.txt"  # written last, so an interrupted build is never used
    if stamp.exists() and stamp.read_text() == recipe:
        return build / "bin"

    shutil.rmtree(folder, ignore_errors=True)
    source.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    if not (source / "bench/suites").is_dir():
        raise RuntimeError(f"commit {commit[:7]} has no benchmarks")
    compile_tree(source, build, options)
    stamp.write_text(recipe)
    return build / "bin"
