#pragma once

// How a source is put to the tests of source_conformance_test.cpp.
//
// A *case* is a struct that makes one source, in a state in which it would block. It is made on a fiber, and has:
//
//     auto tryUse();       // the `try...` call
//     void makeReady();    // lets that call succeed; may wait
//     void close();        // only if the source can be closed
//     auto& readable();    // only if `isReadable` says whether that call would block

#include <support/support.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace pinwheel::test::conformance {

enum class Answer : std::uint8_t { WouldBlock, Success, Failure };

/// `try...` calls say "would block" with false or with an empty optional, perhaps inside a Result.
template <typename T>
[[nodiscard]] Answer answerOf(const T& given) {
    if constexpr (detail::isResult<T>) {
        return given ? answerOf(*given) : Answer::Failure;
    } else {
        return given ? Answer::Success : Answer::WouldBlock;
    }
}

/// One live case, with its type erased.
struct Subject {
    std::shared_ptr<void> owner;
    std::function<Answer()> use;
    std::function<void()> makeReady;
    std::function<void()> close;
    std::optional<AnyReadable> readable;
};

/// One way to use one source: the parameter of the tests.
struct Usage {
    std::string name;
    std::function<Subject()> make;
    bool canClose = false;
    bool asksIsReadable = false; ///< In place of the `try...` call.
    /// The use of a closed source counts as ready, except for a `try...` call on a socket or a stream. So a task that
    /// has closed one of its connections, and still tries it, sleeps on the others.
    bool closedCountsAsUnused = false;

    friend std::ostream& operator<<(std::ostream& out, const Usage& usage) { return out << usage.name; }
};

template <typename Case>
concept ClosableCase = requires(Case& source) { source.close(); };

template <typename Case>
concept ReadableCase = requires(Case& source) { AnyReadable{source.readable()}; };

template <typename Case>
[[nodiscard]] Subject makeSubject() {
    const auto owner = std::make_shared<Case>();
    Case& source = *owner;
    Subject subject{owner, [&source] { return answerOf(source.tryUse()); }, [&source] { source.makeReady(); }};
    if constexpr (ClosableCase<Case>) subject.close = [&source] { source.close(); };
    if constexpr (ReadableCase<Case>) subject.readable = source.readable();
    return subject;
}

/// Adds the case's `try...` call, and its `isReadable` if it has one.
template <typename Case>
void add(std::vector<Usage>& usages, const std::string& name) {
    usages.push_back({.name = name, .make = makeSubject<Case>, .canClose = ClosableCase<Case>});
    if (!ReadableCase<Case>) return;

    const auto makeAsking = [] {
        Subject subject = makeSubject<Case>();
        subject.use = [readable = *subject.readable] { return answerOf(readable.isReadable()); };
        return subject;
    };
    usages.push_back(
        {.name = name + "_isReadable", .make = makeAsking, .canClose = ClosableCase<Case>, .asksIsReadable = true});
}

/// The time of the reactor that the tests run. It stands still unless a case advances it.
inline ManualClock* testClock = nullptr;

/// The cases of source_cases_core.cpp and source_cases_net.cpp.
void addCoreSources(std::vector<Usage>& usages);
void addNetSources(std::vector<Usage>& usages);

} // namespace pinwheel::test::conformance
