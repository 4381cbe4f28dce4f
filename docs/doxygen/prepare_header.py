#!/usr/bin/python3 -IS
"""Doxygen's input filter: prints a public header as a user should see it. Every line keeps its number.

Doxygen starts this twice for each header, so the first line names the Python that is quickest to start.
"""

import re
import sys
from pathlib import Path

# The opening comment of a header, if it has one, follows `#pragma once` and a blank line.
OPENING = re.compile(r"#pragma once\n\n((?://(?!/).*\n)+\n)?")
CLASS_WITH_BASES = re.compile(r"^(?P<head> *(?P<key>class|struct) \w+(?: final)?) : (?P<bases>[^{;]+) \{", re.MULTILINE)
NAMESPACE_OPENING = re.compile(r"^namespace pinwheel(?!::detail)[\w:]* \{$", re.MULTILINE)
NAMESPACE_CLOSING = re.compile(r"^\} // namespace pinwheel(?!::detail)[\w:]*$", re.MULTILINE)
FRIEND_IN_DETAIL = re.compile(r"^ *(template <.*>\s*)?friend [^;{(]*detail::\w+\([^;{]*;", re.MULTILINE)
BETWEEN_BASES = re.compile(r",\s*(?![^<]*>)")


def with_file_comment(text: str) -> str:
    """Doxygen neither shows nor checks the macros and global names of a file that has no `@file` comment."""
    if "@file" in text:
        return text

    def as_file_comment(opening: re.Match[str]) -> str:
        comment = re.sub(r"^//", "///", opening[1] or "", flags=re.MULTILINE)
        return "#pragma once\n/// @file\n" + comment if comment else "/// @file\n\n"

    prepared, count = OPENING.subn(as_file_comment, text, count=1)
    return prepared if count else text + "\n/// @file\n"


def grouped_by_header(text: str, header: str) -> str:
    """Doxygen shows which header to include for a function or an alias only if that name is in a group."""
    group = re.sub(r"\W", "_", header)
    opening = f" /** @addtogroup {group} {header} */ /** @{{ */"
    text = NAMESPACE_OPENING.sub(lambda line: line[0] + opening, text)
    return NAMESPACE_CLOSING.sub(lambda line: "/** @} */ " + line[0], text)


def without_hidden_bases(text: str) -> str:
    """Doxygen lists every base of a class, even a private one, or one in `detail`."""

    def with_visible_bases(found: re.Match[str]) -> str:
        def is_visible(base: str) -> bool:
            is_public = base.startswith("public ") or (found["key"] == "struct" and not base.startswith("private "))
            return is_public and "detail::" not in base

        visible = ", ".join(filter(is_visible, BETWEEN_BASES.split(found["bases"])))
        return found["head"] + (f" : {visible}" if visible else "") + "\n" * found[0].count("\n") + " {"

    return CLASS_WITH_BASES.sub(with_visible_bases, text)


def without_hidden_friends(text: str) -> str:
    """Doxygen lists every function that is a friend of a class, even one in `detail`."""
    return FRIEND_IN_DETAIL.sub(lambda found: "\n" * found[0].count("\n"), text)


if __name__ == "__main__":
    path = sys.argv[1]
    source = with_file_comment(Path(path).read_text(encoding="utf-8"))
    source = grouped_by_header(source, header=path.rpartition("/include/")[2])
    source = without_hidden_friends(without_hidden_bases(source))
    sys.stdout.buffer.write(source.encode())
