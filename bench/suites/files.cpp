// Files, on the file of 1 GiB that PINWHEEL_BENCH_FILE names. Some cases write over it. `bench/compare` makes it, and
// gives fio the same one.
//
// If PINWHEEL_BENCH_SLEEPER is set, each case runs beside a Sleeper, and reports "late" and "lateWithoutPauses".

#include "sleeper.hpp"
#include "support.hpp"

#include <pinwheel/core/file_stream.hpp>
#include <pinwheel/core/file_system.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <random>

namespace {

using namespace pinwheel;
using namespace std::chrono_literals;

constexpr std::size_t pageSize = 4096;
constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::uint64_t fileSize = 1024 * mebibyte;

const char* pathOfFile() { return secure_getenv("PINWHEEL_BENCH_FILE"); }

File openFile(bool direct) {
    return File::openWith(pathOfFile(),
                          {.mode = File::Mode::ReadWrite, .create = File::Create::Never, .direct = direct})
        .value();
}

/// Runs `function` on one pinned shard, with the default settings.
template <std::invocable F>
void onOneShard(benchmark::State& state, F function) {
    if (pathOfFile() == nullptr) {
        state.SkipWithError("needs PINWHEEL_BENCH_FILE");
        return;
    }
    Runtime{{.shards = 1, .stalls = {.threshold = {}}}}.run([&] { // the loop of `pread` never yields
        std::optional<bench::Sleeper> sleeper;
        if (secure_getenv("PINWHEEL_BENCH_SLEEPER") != nullptr) sleeper.emplace();
        function();
        if (!sleeper) return;
        const bench::Sleeper::Lateness lateness = sleeper->finish();
        state.counters["late"] = static_cast<double>(lateness.most.count());
        state.counters["lateWithoutPauses"] = static_cast<double>(lateness.mostWithoutPauses.count());
    });
}

/// Reports "rate", a second, and the process's "cpu" for each, in nanoseconds, of what is counted while it lives.
class Throughput {
public:
    explicit Throughput(benchmark::State& state) : state_{state} {}
    ~Throughput() {
        const std::chrono::duration<double> took = Clock::now() - start_;
        const double cpuNanoseconds = 1e9 * static_cast<double>(std::clock() - cpuAtStart_) / CLOCKS_PER_SEC;
        state_.counters["rate"] = count_ / took.count();
        state_.counters["cpu"] = cpuNanoseconds / count_;
    }

    void add(double count) noexcept { count_ += count; }

private:
    benchmark::State& state_;
    double count_ = 0;
    const Clock::time_point start_ = Clock::now();
    const std::clock_t cpuAtStart_ = std::clock();
};

class RandomPages {
public:
    explicit RandomPages(std::uint64_t bytes) : pages_{bytes / pageSize} {}
    [[nodiscard]] std::uint64_t nextOffset() { return random_() % pages_ * pageSize; }

private:
    std::uint64_t pages_;
    std::minstd_rand random_{std::random_device{}()};
};

void readWhole(const File& file, std::uint64_t offset, std::span<char> buffer) {
    if (file.readAt(offset, buffer).value() != buffer.size()) throw std::runtime_error{"the file is too short"};
}

// ---- Cached reads

/// Few enough to stay in the CPU's cache, so that a read is as quick as it can be, and any overhead shows most.
constexpr std::size_t cachedBytes = 64 * pageSize;

template <std::invocable<const File&, std::uint64_t, std::span<char>> Read>
void cachedReads(benchmark::State& state, Read read) {
    onOneShard(state, [&] {
        const File file = openFile(false);
        AlignedBuffer buffer = file.makeBuffer(cachedBytes);
        readWhole(file, 0, buffer);
        RandomPages pages{cachedBytes};
        while (state.KeepRunning()) read(file, pages.nextOffset(), buffer.span().first(pageSize));
    });
}

void cachedReadAt(benchmark::State& state) { cachedReads(state, readWhole); }
BENCHMARK(cachedReadAt)->Name("cachedRead/pinwheel")->UseRealTime();

void cachedPread(benchmark::State& state) {
    cachedReads(state, [](const File& file, std::uint64_t offset, std::span<char> buffer) {
        benchmark::DoNotOptimize(pread(file.fd(), buffer.data(), buffer.size(), static_cast<off_t>(offset)));
    });
}
BENCHMARK(cachedPread)->Name("cachedRead/pread")->UseRealTime();

/// Reports the time of a write of 4 KiB into the page cache.
void bufferedWrites(benchmark::State& state) {
    onOneShard(state, [&] {
        const File file = openFile(false);
        const std::string page(pageSize, 'w');
        RandomPages pages{cachedBytes};
        {
            Throughput throughput{state};
            while (state.KeepRunning()) {
                file.writeAt(pages.nextOffset(), page).value();
                throughput.add(1);
            }
        }
        file.sync().value();
    });
}
BENCHMARK(bufferedWrites)->Name("bufferedWrite/pinwheel")->UseRealTime();

// ---- Direct reads

/// The argument is the number in flight, and "bytes" is what each takes, with its fiber and its page.
void randomDirectReads(benchmark::State& state) {
    onOneShard(state, [&] {
        const File file = openFile(true);
        RandomPages pages{fileSize};
        Throughput throughput{state};
        const bench::MemoryGrowth growth;
        const Clock::time_point end = Clock::now() + bench::runLength;
        const auto readUntilEnd = [&] {
            AlignedBuffer page = file.makeBuffer(pageSize);
            while (Clock::now() < end) {
                readWhole(file, pages.nextOffset(), page);
                throughput.add(1);
            }
        };
        while (state.KeepRunning()) {
            Scope readers;
            for (long reader = 0; reader < state.range(0); ++reader) readers.spawn(readUntilEnd);
            readers.join().value();
        }
        growth.reportFor(state.range(0), state);
    });
}
BENCHMARK(randomDirectReads)->Name("directRead/pinwheel")->Arg(1)->Arg(32)->Arg(320)->Iterations(1);

/// The argument is the size in KiB of each read of a scan with 128 in flight, or zero for no scan. The scan has as
/// many shares as the reads beside it, and its "rate" is in MiB.
void readsBesideScan(benchmark::State& state) {
    onOneShard(state, [&] {
        const File file = openFile(true);
        const auto readSize = static_cast<std::size_t>(state.range(0)) * 1024;
        std::uint64_t scanned = 0;
        Scope scan{SchedulingGroup{"scan", 100}};
        for (int reader = 0; readSize != 0 && reader < 128; ++reader) {
            scan.spawn([&] {
                AlignedBuffer buffer = file.makeBuffer(readSize);
                for (;;) readWhole(file, std::exchange(scanned, scanned + readSize) % fileSize, buffer);
            });
        }

        AlignedBuffer page = file.makeBuffer(pageSize);
        RandomPages pages{fileSize};
        bench::reportPercentiles(state, [&] {
            const Clock::time_point start = Clock::now();
            readWhole(file, pages.nextOffset(), page);
            return Clock::now() - start;
        });
        state.counters["rate"] =
            static_cast<double>(scanned) / mebibyte / std::chrono::duration<double>{bench::runLength}.count();
    });
}
BENCHMARK(readsBesideScan)->Name("readBesideScan/pinwheel")->Arg(0)->Arg(4)->Arg(128)->Iterations(1);

// ---- Streams. The argument is 1 for a direct file. "rate" is in MiB, and "memory" is how much the process grew.

constexpr std::size_t bytesOfEachCall = 64 * 1024;

File openOutOfCache(const benchmark::State& state) {
    File file = openFile(state.range(0) == 1);
    file.sync().value();
    offload([&] { posix_fadvise(file.fd(), 0, 0, POSIX_FADV_DONTNEED); });
    return file;
}

void streamIn(benchmark::State& state) {
    onOneShard(state, [&] {
        const double memoryBefore = bench::residentBytes();
        FileReader in{openOutOfCache(state)};
        std::string buffer(bytesOfEachCall, '\0');
        Throughput throughput{state};
        while (state.KeepRunning()) {
            while (in.position() < fileSize) in.readExactly(buffer).value();
        }
        throughput.add(static_cast<double>(in.position()) / mebibyte);
        state.counters["memory"] = bench::residentBytes() - memoryBefore;
    });
}
BENCHMARK(streamIn)->Name("streamIn/pinwheel")->Arg(0)->Arg(1)->Iterations(1);

std::string randomBytes(std::size_t size) {
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [random = std::minstd_rand{}]() mutable { return static_cast<char>(random()); });
    return bytes;
}

void streamOut(benchmark::State& state) {
    onOneShard(state, [&] {
        const double memoryBefore = bench::residentBytes();
        FileWriter out{openOutOfCache(state)};
        const std::string bytes = randomBytes(bytesOfEachCall);
        Throughput throughput{state};
        while (state.KeepRunning()) {
            while (out.position() < fileSize) out.write(bytes).value();
            out.finish().value();
        }
        throughput.add(static_cast<double>(out.position()) / mebibyte);
        state.counters["memory"] = bench::residentBytes() - memoryBefore;
    });
}
BENCHMARK(streamOut)->Name("streamOut/pinwheel")->Arg(0)->Arg(1)->Iterations(1);

// ---- A removed file

/// Only the Sleeper's figures count, and only those of the second run.
void destroyRemovedFile(benchmark::State& state) {
    std::optional<File> file;
    onOneShard(state, [&] {
        const std::string path = std::string{pathOfFile()} + ".removed";
        FileWriter out{File::open(path, File::Mode::Truncate).value()};
        removeFile(path).value();
        const std::string bytes = randomBytes(bytesOfEachCall);
        while (out.position() < fileSize) out.write(bytes).value();
        file = out.finish().value();
    });
    onOneShard(state, [&] {
        while (state.KeepRunning()) {
            file.reset();
            sleepFor(bench::runLength);
        }
    });
}
BENCHMARK(destroyRemovedFile)->Name("destroyRemoved/pinwheel")->Iterations(1);

} // namespace
