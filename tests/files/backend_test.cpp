// Which back end a reactor gets, and what a real ring takes of the machine.

#include "fixture.hpp"

#include <platform/linux/linux_file_platform.hpp>

#include <pinwheel/core/detail/platform/threads.hpp>

#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace pinwheel::test {
namespace {

std::size_t ringsOfProcess() {
    std::size_t rings = 0;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
        std::error_code closedMeanwhile;
        rings += std::filesystem::read_symlink(entry, closedMeanwhile).string().contains("io_uring") ? 1U : 0U;
    }
    return rings;
}

void expectDirectReadWorks() {
    const Scratch scratch;
    const File file = scratch.fileWith("abc", true);
    AlignedBuffer page = file.makeBuffer(pageSize);
    EXPECT_EQ(file.readAt(0, page), 3U);
}

struct WithRing : testing::Test {
    void SetUp() override {
        const FileBackendChoice choice = probeFileBackend().value();
        if (choice.backend != Backend::Uring) GTEST_SKIP() << choice.reason;
    }

    /// A filter lasts as long as its thread.
    static void whereRefused(long number, int error, const std::function<void()>& body) {
        std::jthread{[&] {
            ASSERT_TRUE(refuseSystemCall(number, error));
            body();
        }}.join();
    }
};

TEST(FileBackend, IsARingWhereverTheKernelGivesOneAndNothingFilters) {
    // With no parameters, a kernel that would make a ring fails to read them.
    const bool kernelAllows = syscall(SYS_io_uring_setup, 1, nullptr) < 0 && errno == EFAULT;
    const Result<FileBackendChoice> insisted = probeFileBackend({.fileBackend = Backend::Uring});
    if (errorOf(insisted) == Error::BuiltWithoutUring) GTEST_SKIP() << insisted.error().message();
    if (errorOf(insisted) == std::errc::invalid_argument) GTEST_SKIP() << insisted.error().message();
    EXPECT_EQ(insisted.has_value(), kernelAllows);

    const bool isFiltered = !contentsOf("/proc/thread-self/status").contains("Seccomp:\t0");
    EXPECT_EQ(probeFileBackend()->backend, kernelAllows && !isFiltered ? Backend::Uring : Backend::Helpers);
}

TEST(FileBackend, RefusesADepthThatIsOutOfRange) {
    for (const std::size_t depth : {0U, 4097U}) {
        EXPECT_THAT(messageOf([&] { Reactor{{.maxFileOperations = depth}}; }), HasSubstr("from 1 to 4096"));
    }
    inFiber(expectDirectReadWorks, {.maxFileOperations = 4096});
}

/// An older kernel may try for ever to start a ring's worker.
bool kernelGivesUpOnWorkers() {
    std::istringstream release{contentsOf("/proc/sys/kernel/osrelease")};
    std::pair<int, int> version;
    char dot = 0;
    release >> version.first >> dot >> version.second;
    return version >= std::pair{6, 11};
}

TEST(FileBackend, NamesTheLimitOfThreadsAndWorksAgainBelowIt) {
    if (geteuid() == 0 || emulated()) GTEST_SKIP() << "the limit binds only an ordinary user";
    const auto writeAtTheLimit = [] {
        const Scratch scratch;
        const File file = scratch.fileWith("", true);
        const AlignedBuffer bytes = file.makeBuffer(pageSize);
        rlimit usual{};
        getrlimit(RLIMIT_NPROC, &usual);
        const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
        setrlimit(RLIMIT_NPROC, &none);
        const Result<void> written = file.writeAt(0, bytes); // it makes the file longer, which needs a worker
        setrlimit(RLIMIT_NPROC, &usual);

        if (written) GTEST_SKIP() << "this file system needs no workers";
        EXPECT_EQ(written.error(), Error::ThreadLimit);
        EXPECT_EQ(written.error(), std::errc::resource_unavailable_try_again);
        EXPECT_TRUE(file.writeAt(0, bytes));
    };
    for (const Backend backend : {Backend::Automatic, Backend::Helpers}) {
        if (backend == Backend::Automatic && !kernelGivesUpOnWorkers()) continue;
        std::jthread{[&] { inFiber(writeAtTheLimit, {.fileBackend = backend}); }}.join(); // workers last as it does
    }
}

TEST_F(WithRing, AReactorMakesItAtFirstUseUnlessAskedForHelpers) {
    for (const Backend backend : {Backend::Automatic, Backend::Uring, Backend::Helpers}) {
        const auto body = [&] {
            EXPECT_EQ(ringsOfProcess(), 0U);
            expectDirectReadWorks();
            EXPECT_EQ(ringsOfProcess(), backend == Backend::Helpers ? 0U : 1U);
        };
        inFiber(body, {.fileBackend = backend});
    }
}

TEST_F(WithRing, AutomaticDoesNotAskForItUnderAnyFilter) {
    whereRefused(SYS_acct, EPERM, [] {
        EXPECT_THAT(probeFileBackend()->reason, HasSubstr("system-call filter"));
        inFiber([] {
            expectDirectReadWorks();
            EXPECT_EQ(ringsOfProcess(), 0U);
        });
        inFiber(expectDirectReadWorks, {.fileBackend = Backend::Uring});
    });
}

TEST_F(WithRing, AnyErrorOfTheSetUpIsUringsReasonAndAutomaticsCueToFallBack) {
    /// As if the refusal were the kernel's own.
    struct Unfiltered : detail::LinuxFilePlatform {
        bool hasSystemCallFilter() noexcept override { return false; }
    };
    for (const long number : {SYS_io_uring_setup, SYS_io_uring_register, SYS_io_uring_enter}) {
        for (const int error : {EPERM, ENOMEM, ENOSYS}) {
            whereRefused(number, error, [&] {
                Unfiltered platform;
                detail::thisFilePlatform = &platform;
                inFiber(expectDirectReadWorks);
                EXPECT_THAT(probeFileBackend()->reason, HasSubstr("the kernel refuses an io_uring"));

                const auto open = [] { return errorOf(File::open("/dev/null")); };
                const std::error_code refusal = Reactor{{.fileBackend = Backend::Uring}}.run(open);
                EXPECT_THAT(refusal.message(), HasSubstr("the kernel refuses an io_uring"));
                EXPECT_TRUE(number == SYS_io_uring_register || refusal == static_cast<std::errc>(error));
                EXPECT_EQ(ringsOfProcess(), 0U);
            });
        }
    }
}

TEST_F(WithRing, ItsWorkersAreFewAndOnTheHelperCpus) {
    const std::vector<unsigned> cpus = detail::processCpus();
    const auto writeManyFiles = [&] {
        const Scratch scratch;
        Scope writers;
        for (int i = 0; i < 64; ++i) {
            writers.spawn([&, i] { // a direct write that makes a file longer needs a worker
                const File::Options options{.mode = File::Mode::Truncate, .direct = true};
                const File file = File::openWith(scratch.path(std::to_string(i)), options).value();
                EXPECT_TRUE(file.writeAt(0, file.makeBuffer(64 * kib)));
            });
        }
        writers.join().value();

        std::size_t workers = 0;
        for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
            if (contentsOf(task.path() / "comm") != "iou-wrk-" + std::to_string(gettid()) + '\n') continue;
            ++workers;
            const std::string allowed = "Cpus_allowed_list:\t" + std::to_string(cpus.back()) + '\n';
            EXPECT_THAT(contentsOf(task.path() / "status"), HasSubstr(allowed));
        }
        if (workers == 0) GTEST_SKIP() << "this file system needs no workers";
        EXPECT_LE(workers, 2U);
    };
    std::jthread{[&] { inFiber(writeManyFiles, {.offloadThreads = 2, .helperCpus = {cpus.back()}}); }}.join();
}

TEST_F(WithRing, AReactorDoesNotSpinForIt) {
    const auto body = [] {
        const Scratch scratch;
        const File file = scratch.fileWith(noise(pageSize), true);
        if (detail::filePlatform().storageOf(file.fd()) == detail::Storage::Memory) GTEST_SKIP() << "there is no disk";
        AlignedBuffer page = file.makeBuffer(pageSize);
        const ReactorStats before = statsNow();
        for (int i = 0; i < 200; ++i) ASSERT_TRUE(file.readAt(0, page));
        EXPECT_EQ((statsNow() - before).spinCycles, 0U);
    };
    inFiber(body, {.spinBeforeSleep = 1s});
}

} // namespace
} // namespace pinwheel::test
