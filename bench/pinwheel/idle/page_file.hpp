#pragma once

// The file that `pinwheel idle --workload files` reads. Each page begins with its own number, so that a read can be
// checked.

#include "requests.hpp"

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/file.hpp>

#include <cstdint>
#include <string>

namespace pinwheel::cli {

struct PageFileOptions {
    std::string directory = "/var/tmp"; ///< Unlike /tmp, it is seldom in memory.
    unsigned mebibytes = 256;
    bool direct = true;
};

/// It has no name from the start, so nothing is left behind however the program ends.
class PageFile {
public:
    /// Writes the file. Throws, naming the directory, if that fails. Blocks; an ordinary thread only.
    PageFile(const PageFileOptions& options, const Config& config);

    /// Reads the page that a request's number chooses, and checks it. This object must outlive the result.
    [[nodiscard]] Requester requester() const;

private:
    std::uint64_t pages_;
    File file_;
};

} // namespace pinwheel::cli
