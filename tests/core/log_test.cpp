#include <support/support.hpp>

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace pinwheel::test {
namespace {

enum class Kind : std::uint8_t { Pipe, Socket, Terminal };

/// While it lives, stderr blocks as usual, and leads to a reader that the test controls.
class StderrOfTheTest {
public:
    explicit StderrOfTheTest(Kind kind) {
        std::array<int, 2> ends{};
        switch (kind) {
        case Kind::Pipe: EXPECT_EQ(pipe(ends.data()), 0); break;
        case Kind::Socket: EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0); break;
        case Kind::Terminal: ends = openTerminal(); break;
        }
        reader_ = detail::Descriptor{ends[0]};
        fcntl(reader_.get(), F_SETFL, O_NONBLOCK);
        dup2(ends[1], STDERR_FILENO);
        close(ends[1]);
    }
    ~StderrOfTheTest() { dup2(original_.get(), STDERR_FILENO); }

    void closeReader() { reader_ = {}; }

    /// All that has been written so far.
    [[nodiscard]] const std::string& text() {
        std::array<char, 4096> buffer{};
        for (;;) {
            const ssize_t count = read(reader_.get(), buffer.data(), buffer.size());
            if (count <= 0) return text_;
            text_.append(buffer.data(), static_cast<std::size_t>(count));
        }
    }

private:
    [[nodiscard]] static std::array<int, 2> openTerminal() {
        const int master = posix_openpt(O_RDWR | O_NOCTTY);
        std::array<char, 64> name{};
        EXPECT_TRUE(unlockpt(master) == 0 && ptsname_r(master, name.data(), name.size()) == 0);
        return {master, open(name.data(), O_WRONLY | O_NOCTTY)};
    }

    detail::Descriptor original_{dup(STDERR_FILENO)};
    detail::Descriptor reader_;
    std::string text_;
};

std::size_t occurrences(std::string_view text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

std::size_t droppedAccordingTo(std::string_view text) {
    constexpr std::string_view report = "lines dropped from this log: ";
    std::size_t total = 0;
    for (std::size_t at = text.find(report); at != std::string_view::npos; at = text.find(report, at + 1)) {
        total += std::stoul(std::string{text.substr(at + report.size(), 10)});
    }
    return total;
}

void expectEveryLineWrittenOrCounted(StderrOfTheTest& stderrOfTheTest) {
    constexpr std::size_t lines = 5000;
    for (std::size_t i = 0; i < lines; ++i) logMessage(LogLevel::Error, std::string(200, 'x') + "!");
    (void)stderrOfTheTest.text();
    logMessage(LogLevel::Error, "the end");
    const std::string& text = stderrOfTheTest.text();
    EXPECT_THAT(text, testing::EndsWith("\npinwheel: error: the end\n"));
    EXPECT_GT(droppedAccordingTo(text), 0U);
    EXPECT_EQ(occurrences(text, "x!\n") + droppedAccordingTo(text), lines);
}

TEST(Log, DropsAndCountsWhatAFullStderrDoesNotTake) {
    for (const Kind kind : {Kind::Pipe, Kind::Socket}) {
        StderrOfTheTest stderrOfTheTest{kind};
        expectEveryLineWrittenOrCounted(stderrOfTheTest);
        EXPECT_EQ(fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK, 0);
    }
}

TEST(Log, WorksAtTheDescriptorLimit) {
    StderrOfTheTest stderrOfTheTest{Kind::Pipe};
    const NoDescriptorsLeft limit;
    expectEveryLineWrittenOrCounted(stderrOfTheTest);
}

TEST(Log, IsNotHeldByATerminalThatNobodyReads) {
    StderrOfTheTest stderrOfTheTest{Kind::Terminal};
    for (int i = 0; i < 100; ++i) logMessage(LogLevel::Error, std::string(9000, 'x'));
    waitUntil([&] {
        logMessage(LogLevel::Error, "more");
        return droppedAccordingTo(stderrOfTheTest.text()) != 0;
    });
}

TEST(Log, RaisesNoSigpipe) {
    const auto logToNobody = [](Kind kind) {
        (void)std::signal(SIGPIPE, SIG_DFL);
        StderrOfTheTest stderrOfTheTest{kind};
        stderrOfTheTest.closeReader();
        logMessage(LogLevel::Error, "is anybody there?");
        _exit(0);
    };
    EXPECT_EXIT(logToNobody(Kind::Pipe), testing::ExitedWithCode(0), "");
    EXPECT_EXIT(logToNobody(Kind::Socket), testing::ExitedWithCode(0), "");
}

TEST(Log, AFullStderrDoesNotKeepMisuseFromStoppingTheProgram) {
    if (emulated()) GTEST_SKIP() << "the emulator itself waits to report the signal on stderr";
    const auto misuseWhenFull = [] {
        const StderrOfTheTest stderrOfTheTest{Kind::Pipe};
        for (int i = 0; i < 100'000; ++i) logMessage(LogLevel::Error, "");
        yield();
    };
    EXPECT_EXIT(misuseWhenFull(), testing::KilledBySignal(SIGABRT), "");
}

} // namespace
} // namespace pinwheel::test
