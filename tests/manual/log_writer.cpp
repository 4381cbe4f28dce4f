// The manual's write-ahead log, for a test to kill.
//
//     log-writer DIRECTORY automatic|helpers          prints what it recovers, a record on each line
//     log-writer DIRECTORY automatic|helpers FIRST    stores numbers from FIRST on, and prints each that is durable

#include <write_ahead_log_1.hpp>

#include <platform/linux/linux_file_platform.hpp>

#include <atomic>
#include <cstdlib>

namespace {

constexpr std::uint64_t keys = 1000;
constexpr std::uint64_t mostRecords = 1'000'000;

void require(bool holds, const char* otherwise) noexcept {
    if (holds) return;
    std::cerr << otherwise << '\n';
    std::abort();
}

/// Looks for the faults that a kill cannot show, since it keeps the page cache. It also fails every third compaction.
struct WatchedDisk : detail::LinuxFilePlatform {
    Result<detail::Descriptor> open(const std::string& path, detail::OpenFlags flags) noexcept override {
        if (path.ends_with("/draft")) {
            const Result<detail::InodeStatus> old = statusOf(path); // a refused direct open leaves an empty one
            require(!old || old->size == 0, "a draft was left behind");
        }
        return LinuxFilePlatform::open(path, flags);
    }

    Result<std::size_t> enableDirectIo(int fd) noexcept override {
        const Result<std::size_t> alignment = LinuxFilePlatform::enableDirectIo(fd);
        if (!alignment) hasDirectIo = false;
        return alignment;
    }

    std::optional<std::size_t> readCached(int fd, std::uint64_t offset, std::span<char> buffer) noexcept override {
        require(!hasDirectIo, "the recovery trusts the cache");
        return LinuxFilePlatform::readCached(fd, offset, buffer);
    }

    Result<void> rename(const std::string& from, const std::string& to) noexcept override {
        const bool fails = renames.fetch_add(1) % 3 == 1;
        if (fails) return failure(std::errc::no_space_on_device);
        return LinuxFilePlatform::rename(from, to);
    }

    Result<void> sync(int fd, detail::SyncScope scope) noexcept override {
        if (scope != detail::SyncScope::Data) return LinuxFilePlatform::sync(fd, scope);
        const std::uint64_t number = ++syncsBegun;
        const Result<void> synced = LinuxFilePlatform::sync(fd, scope);
        lastSyncEnded = number;
        return synced;
    }

    std::atomic<bool> hasDirectIo = true;
    std::atomic<unsigned> renames = 0;
    std::atomic<std::uint64_t> syncsBegun = 0;
    std::atomic<std::uint64_t> lastSyncEnded = 0;
};

void writeRecords(Store& store, const WatchedDisk& disk, std::uint64_t first) {
    std::uint64_t next = first;
    Scope clients;
    for (int client = 0; client < 16; ++client) {
        clients.spawn([&] {
            while (next < first + mostRecords) {
                const std::uint64_t number = next;
                ++next;
                const std::string value = std::to_string(number) + ' ' + std::string(number % 97, 'x');
                const std::uint64_t begunBefore = disk.syncsBegun;
                store.put(std::to_string(number % keys), value).value();
                require(disk.lastSyncEnded > begunBefore, "a record was acknowledged with no sync");
                std::cout << std::to_string(number) + '\n' << std::flush;
            }
        });
    }
    clients.join().value();
}

} // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> arguments{argv + 1, argv + argc};
    const bool usesHelpers = arguments.at(1) == "helpers";
    WatchedDisk disk;
    detail::thisFilePlatform = &disk;
    Reactor{{.fileBackend = usesHelpers ? Config::FileBackend::Helpers : Config::FileBackend::Automatic}}.run([&] {
        Store store{arguments.at(0), 4096};
        store.open().value();
        if (arguments.size() > 2) writeRecords(store, disk, std::stoull(arguments[2]));
        for (const auto& [key, value] : store.table()) std::cout << key << ' ' << value << '\n';
    });
}
