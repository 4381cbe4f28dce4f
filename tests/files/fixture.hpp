#pragma once

#include <support/shards.hpp>

#include <pinwheel/core/detail/platform/file_platform.hpp>
#include <pinwheel/core/file_stream.hpp>
#include <pinwheel/core/file_system.hpp>

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace pinwheel::test {

using Backend = Config::FileBackend;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t pageSize = 4096;

/// Unlike /tmp, it is seldom in memory.
inline constexpr const char* onDisk = "/var/tmp";
inline constexpr const char* inMemory = "/dev/shm";

/// The same bytes for the same arguments. No page is like another.
[[nodiscard]] inline std::string noise(std::size_t size, unsigned seed = 1) {
    std::string period(std::min<std::size_t>(size, 65'537), '\0');
    std::minstd_rand random{seed};
    for (char& byte : period) byte = static_cast<char>(random());
    std::string bytes;
    while (bytes.size() < size) bytes += period;
    bytes.resize(size);
    return bytes;
}

[[nodiscard]] inline std::string contentsOf(const std::string& path) {
    std::ostringstream contents;
    contents << std::ifstream{path}.rdbuf();
    return contents.str();
}

[[nodiscard]] inline AlignedBuffer alignedCopy(std::string_view bytes) {
    AlignedBuffer buffer{bytes.size(), pageSize};
    std::ranges::copy(bytes, buffer.begin());
    return buffer;
}

[[nodiscard]] inline ReactorStats statsNow() { return theReactor().reactorStats(); }

/// A directory for one test.
class Scratch {
public:
    explicit Scratch(const char* parent = onDisk) : directory_{std::string{parent} + "/pinwheel-test-XXXXXX"} {
        EXPECT_NE(mkdtemp(directory_.data()), nullptr);
    }
    ~Scratch() { std::filesystem::remove_all(directory_); }

    [[nodiscard]] const std::string& directory() const { return directory_; }
    [[nodiscard]] std::string path(const std::string& name = "file") const { return directory_ + '/' + name; }

    /// Gives the file these bytes, and opens it. Fibers only.
    [[nodiscard]] File fileWith(std::string_view bytes, bool direct = false) const {
        std::ofstream{path()} << bytes;
        return File::openWith(path(), {.mode = File::Mode::ReadWrite, .direct = direct}).value();
    }

private:
    std::string directory_;
};

/// Where the suite runs.
struct Setting {
    const char* name;
    Backend backend;
    const char* parent = onDisk;
};

inline void PrintTo(const Setting& setting, std::ostream* out) { // NOLINT(readability-identifier-naming)
    *out << setting.name;
}

/// "Automatic" has a ring wherever the machine allows one, which the tests of the back ends check.
inline const auto everySetting =
    testing::Values(Setting{"Automatic", Backend::Automatic}, Setting{"Helpers", Backend::Helpers},
                    Setting{"Tmpfs", Backend::Automatic, inMemory});

class InEachSetting : public testing::TestWithParam<Setting> {
protected:
    void run(const std::function<void()>& body) { inFiber(body, config); }

    [[nodiscard]] bool isInMemory() const {
        const detail::Descriptor probe{open(scratch.directory().c_str(), O_TMPFILE | O_RDWR, 0600)};
        return detail::filePlatform().storageOf(probe.get()) == detail::Storage::Memory;
    }

    const Scratch scratch{GetParam().parent};
    const std::string path = scratch.path();
    Config config{.fileBackend = GetParam().backend};
};

} // namespace pinwheel::test
