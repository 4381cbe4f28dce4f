"""Plants each kind of undocumented name in the one header of a small tree, and expects docs/reference to fail on it."""

import html
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Each comment is the only one of its kind, so taking it away leaves just one name undocumented.
PLANTED = """#pragma once

/// About PLANTED_MACRO.
#define PLANTED_MACRO(x) x

/// About plantedGlobal.
void plantedGlobal();

namespace pinwheel {

class PlantedClass;

namespace detail {
class PlantedDetail {};
void plantedFriend(PlantedClass& planted);
}

/// About plantedFunction.
[[nodiscard]] int plantedFunction(int number) noexcept;

/// About plantedTemplate.
template <typename T>
void plantedTemplate(T) {}

/// About plantedOverload.
///@{
void plantedOverload(int);
void plantedOverload(char);
///@}

/// About PlantedAlias.
using PlantedAlias = int;

/// About plantedConstant.
inline constexpr int plantedConstant = 1;

/// About PlantedConcept.
template <typename T>
concept PlantedConcept = sizeof(T) == 1;

/// About PlantedEnum.
enum class PlantedEnum {
    PlantedEnumerator, ///< About PlantedEnumerator.
};

/// About PrivateBase.
struct PrivateBase {};

/// About PlantedClass.
class PlantedClass : detail::PlantedDetail, PrivateBase {
public:
    /// About plantedMethod.
    void plantedMethod();
    /// About plantedInline.
    void plantedInline() {}
    /// About plantedField.
    int plantedField = 0;
    /// About PlantedInnerEnum.
    enum class PlantedInnerEnum {
        PlantedInnerValue, ///< About PlantedInnerValue.
    };

private:
    friend void detail::plantedFriend(PlantedClass& planted);
    struct Hidden {
        enum class Kind { One };
    };
    int hidden_ = 0;
};

} // namespace pinwheel
"""


class Reference(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for name in "cmake", "docs":
            shutil.copytree(ROOT / name, self.root / name)
        for name in "core/include/pinwheel/core", "shard/include", "net/include":
            (self.root / name).mkdir(parents=True)
        (self.root / "docs/doxygen/front_page.dox").write_text("/// @namespace pinwheel\n/// The real page has links.\n")

    def make(self, header):
        (self.root / "core/include/pinwheel/core/planted.hpp").write_text(header)
        return subprocess.run([self.root / "docs/reference"], capture_output=True, text=True)

    def text_of(self, pattern):
        (page,) = (self.root / "build-reference/html").glob(pattern)
        return html.unescape(re.sub(r"<[^>]*>", "", page.read_text()))

    def test_documented_names_pass_and_show_their_header_but_nothing_private(self):
        result = self.make(PLANTED)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        include = "#include <pinwheel/core/planted.hpp>"
        self.assertRegex(self.text_of("group__*.html"), rf"{include}\s*About plantedFunction")
        page = self.text_of("classpinwheel_1_1PlantedClass.html")
        self.assertIn(include, page)
        for private in "PlantedDetail", "PrivateBase", "plantedFriend", "hidden_":
            self.assertNotIn(private, page)

    def test_each_undocumented_name_fails(self):
        for name in re.findall(r"About (\w+)\.", PLANTED):
            with self.subTest(name):
                result = self.make(re.sub(rf"///<? About {name}\.", "", PLANTED))
                self.assertRegex(result.stderr, rf"planted\.hpp:\d+: .*\b{name}\b.* is not documented")
                self.assertNotEqual(result.returncode, 0)


if __name__ == "__main__":
    unittest.main()
