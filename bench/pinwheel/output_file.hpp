#pragma once

#include "table.hpp"

#include <string>
#include <string_view>

namespace pinwheel::cli {

/// A file that gets the result of a run. Make it before the run: a path that cannot be written is then refused at once,
/// and a run that fails leaves the path as it was. Its calls block, and throw `std::system_error` with the path.
class OutputFile {
public:
    explicit OutputFile(std::string path);

    void write(std::string_view text) const;
    /// Writes the page of charts. `recording` is what `detail::dashboardPage` takes.
    void writePage(const Json& recording) const;

private:
    std::string path_;
};

} // namespace pinwheel::cli
