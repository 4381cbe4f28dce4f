#!/usr/bin/env python3
"""Reads Doxygen's XML for the undocumented names that Doxygen 1.9.4 does not warn of.

They are enumerators, concepts, and classes with no members.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def is_documented(element: Element) -> bool:
    descriptions = [*element.findall("briefdescription"), *element.findall("detaileddescription")]
    return any(text.strip() for description in descriptions for text in description.itertext())


def place_of(element: Element) -> str:
    location = element.findall("location")[0]
    return f"{location.get('file')}:{location.get('line')}"


def undocumented_names(page: Element) -> Iterator[str]:
    for compound in page.iterfind("compounddef"):
        if compound.get("prot") != "private":
            yield from undocumented_in(compound)


def undocumented_in(compound: Element) -> Iterator[str]:
    kind = compound.get("kind", "")
    is_empty = compound.find(".//memberdef[@prot='public']") is None
    if kind in ("concept", "class", "struct", "union") and is_empty and not is_documented(compound):
        yield f"{place_of(compound)}: error: {kind.title()} {compound.findtext('compoundname')} is not documented."
    for enum in compound.iterfind(".//memberdef[@kind='enum'][@prot='public']"):
        for enumerator in enum.iterfind("enumvalue"):
            if not is_documented(enumerator):
                name = f"{enum.findtext('name')}::{enumerator.findtext('name')}"
                yield f"{place_of(enum)}: error: Enumerator {name} is not documented."


def main(folder: Path) -> int:
    pages = (ElementTree.parse(path).getroot() for path in folder.glob("*.xml"))
    messages = sorted({message for page in pages for message in undocumented_names(page)})
    for message in messages:
        print(message, file=sys.stderr)
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
