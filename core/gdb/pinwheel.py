"""Shows Pinwheel's fibers in gdb, in a live process or a core dump. Load it with `source`.

The program needs debug information (-g). Backtraces are for x86-64.
"""

import re
from collections.abc import Iterator

import gdb
from gdb.unwinder import Unwinder, register_unwinder


def fibers_of_this_thread() -> Iterator[tuple[gdb.Value, bool]]:
    """Each fiber, and whether it has the CPU."""
    pointer = gdb.lookup_type("pinwheel::detail::Scheduler").pointer()
    scheduler = gdb.parse_and_eval("&'pinwheel::detail::thisScheduler'").cast(pointer.pointer()).dereference()
    if not scheduler:
        return
    record = gdb.lookup_type("pinwheel::detail::FiberControl")
    link = [base for base in record.fields() if base.is_base_class][1].bitpos // 8  # where it joins the list
    # The pool begins with its list of fibers. An intrusive list is only its head node, which begins with `next`.
    head = word_at(int(gdb.parse_and_eval("&'pinwheel::detail::thisFiberPool'")))
    node = word_at(head)
    while node != head:
        fiber = gdb.Value(node - link).cast(record.pointer())
        yield fiber, fiber == scheduler["current_"]
        node = word_at(node)


def word_at(address: int) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, 8), "little")


def name_of_group(number: int) -> str:
    # The thread's table begins with two words for each group. The first points at its name's address and length.
    table = word_at(int(gdb.parse_and_eval("&'pinwheel::detail::thisGroupTable'")))
    definition = word_at(table + 16 * number)
    name = gdb.selected_inferior().read_memory(word_at(definition), word_at(definition + 8))
    return bytes(name).decode(errors="replace")


def describe(fiber: gdb.Value, running: bool) -> str:
    label = fiber["label"]
    if label["name"]:
        name = label["name"].string(errors="replace")
    else:
        name = gdb.execute(f"info symbol {int(label['type'])}", to_string=True)
        name = name.removeprefix("typeinfo for ").partition(" in section ")[0]
    state = "running" if running else "runnable"
    if fiber["parked"] and fiber["waitingFor"]:
        state = "waiting for " + fiber["waitingFor"].string()
    group = int(fiber["group"])
    in_group = f", in group {name_of_group(group)!r}" if group != 0 else ""
    return f"{int(fiber['id']):6}  {name!r}: {state}{in_group}"


class ParkedFiber(Unwinder):
    """While it has registers, makes gdb take them for those of the innermost frame's caller. The process is untouched."""

    def __init__(self) -> None:
        super().__init__("pinwheel")
        self.registers: dict[str, int] = {}

    def load(self, saved: int) -> None:
        # jump_fcontext begins by making room for the registers, and how much depends on Boost's version.
        code = gdb.execute("x/3i jump_fcontext", to_string=True)
        size = int(re.findall(r"-0x([0-9a-f]+)", code)[0], 16)
        names = "r12 r13 r14 r15 rbx rbp rip".split()
        self.registers = {name: word_at(saved + size - 48 + 8 * i) for i, name in enumerate(names)}
        self.registers["rsp"] = saved + size + 8

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        if not self.registers or frame.level() != 0:
            return None
        word = gdb.lookup_type("unsigned long")
        # The lowest stack address there is, or gdb might take the fiber's frames for corrupt.
        identity = type("FrameId", (), {"sp": gdb.Value(0).cast(word), "pc": frame.read_register("rip")})
        info = frame.create_unwind_info(identity)
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(word))
        return info


class ListFibers(gdb.Command):
    """List the fibers of every thread, with their ids, states and any scheduling group but main."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        selected = gdb.selected_thread()
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda each: each.num):
            thread.switch()
            if lines := [describe(*each) for each in fibers_of_this_thread()]:
                print(f"Thread {thread.num} ({thread.name}):", *lines, sep="\n")
        selected.switch()


class Backtrace(gdb.Command):
    """Print the backtrace of a fiber of the selected thread: pinwheel backtrace ID"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        found = [each for each in fibers_of_this_thread() if str(int(each[0]["id"])) == argument.strip()]
        if not found:
            raise gdb.GdbError(f"This thread has no fiber {argument!r}. See 'pinwheel fibers', then use 'thread N'.")
        fiber, running = found[0]
        try:
            if not running:
                parked.load(int(fiber["context"]["registers"]))
            gdb.invalidate_cached_frames()
            frames = gdb.execute("backtrace", to_string=True).splitlines()
        finally:
            parked.registers = {}
            gdb.invalidate_cached_frames()
        for line in frames[0 if running else 1 :]:
            print(line)
            if "fiberMain" in line:
                break


parked = ParkedFiber()
register_unwinder(None, parked, replace=True)
gdb.Command("pinwheel", gdb.COMMAND_STACK, prefix=True)
ListFibers("pinwheel fibers", gdb.COMMAND_STACK)
Backtrace("pinwheel backtrace", gdb.COMMAND_STACK)
