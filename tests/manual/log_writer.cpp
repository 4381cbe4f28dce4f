// The manual's write-ahead log, for a test to kill.
//
//     log-writer DIRECTORY automatic|helpers          prints what it recovers, a record on each line
//     log-writer DIRECTORY automatic|helpers FIRST    stores numbers from FIRST on, and prints each that is durable

#include <write_ahead_log_1.hpp>

#include <platform/linux/linux_file_platform.hpp>

#include <atomic>

namespace {

constexpr std::uint64_t keys = 1000;
constexpr std::uint64_t mostRecords = 1'000'000;

/// A kill keeps the page cache, so it cannot show that a record was acknowledged with no sync. This count can.
struct CountedSyncs : detail::LinuxFilePlatform {
    Result<void> sync(int fd, detail::SyncScope scope) noexcept override {
        if (scope != detail::SyncScope::Data) return LinuxFilePlatform::sync(fd, scope);
        const std::uint64_t number = ++begun;
        const Result<void> synced = LinuxFilePlatform::sync(fd, scope);
        lastEnded = number;
        return synced;
    }

    std::atomic<std::uint64_t> begun = 0;
    std::atomic<std::uint64_t> lastEnded = 0;
};

void writeRecords(Store& store, const CountedSyncs& syncs, std::uint64_t first) {
    std::uint64_t next = first;
    Scope clients;
    for (int client = 0; client < 16; ++client) {
        clients.spawn([&] {
            while (next < first + mostRecords) {
                const std::uint64_t number = next;
                ++next;
                const std::string value = std::to_string(number) + ' ' + std::string(number % 97, 'x');
                const std::uint64_t begunBefore = syncs.begun;
                store.put(std::to_string(number % keys), value).value();
                if (syncs.lastEnded <= begunBefore) throw std::logic_error{"a record was acknowledged with no sync"};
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
    CountedSyncs syncs;
    detail::thisFilePlatform = &syncs;
    Reactor{{.fileBackend = usesHelpers ? Config::FileBackend::Helpers : Config::FileBackend::Automatic}}.run([&] {
        Store store{arguments.at(0), 4096};
        store.open().value();
        if (arguments.size() > 2) writeRecords(store, syncs, std::stoull(arguments[2]));
        for (const auto& [key, value] : store.table()) std::cout << key << ' ' << value << '\n';
    });
}
