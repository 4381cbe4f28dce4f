#include "platform/sim/reports.hpp"

#include <pinwheel/core/cancel.hpp>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace pinwheel::detail::sim {
namespace {

/// A fiber with no name goes by the type of its function, which can fill a screen. This leaves out all that is in
/// parentheses or angle brackets.
std::string shortNameOf(const Label& label) {
    if (label.name != nullptr) return label.name;
    std::string name;
    int depth = 0;
    for (const char letter : label.text()) {
        if (letter == '(' || letter == '<') ++depth;
        if (depth == 0) name += letter;
        if (letter == ')' || letter == '>') depth = std::max(depth - 1, 0);
    }
    for (const std::string_view noise : {"::operator const", "::operator", " const"}) boost::erase_all(name, noise);
    boost::replace_all(name, "::::", "::"); // an anonymous namespace stood there
    return name.starts_with("::") ? name.substr(2) : name;
}

std::string describeState(const FiberControl& fiber) {
    if (!fiber.parked) return "is runnable";
    return fmt::format("waits for {}", fiber.waitingFor != nullptr ? fiber.waitingFor : "a wake-up");
}

/// A line for each fiber, oldest first. Fibers that are alike share one.
std::string listFibers(const Thread& thread) {
    std::map<std::string, std::size_t> counts;
    std::vector<std::string> order;
    for (const FiberControl& fiber : *thread.fibers) {
        std::string text = fmt::format("fiber {:?} {}", shortNameOf(*fiber.label), describeState(fiber));
        std::size_t& count = counts[text];
        if (count == 0) order.push_back(std::move(text));
        ++count;
    }
    std::string lines;
    for (const std::string& text : order) {
        lines += fmt::format("\n  {}: {}", thread.fullName(), text);
        if (counts[text] > 1) lines += fmt::format(" ({} such fibers)", counts[text]);
    }
    return lines;
}

std::string describeState(const Thread& thread) {
    switch (thread.state) {
    case Thread::State::Blocked: return fmt::format("waits for {}", thread.waitingFor);
    case Thread::State::Stuck:
    case Thread::State::Frozen: return "is stuck";
    default: return "is runnable";
    }
}

enum class IdleThreads : bool { Omit, List };

std::string listThread(const Thread& thread, IdleThreads idleThreads) {
    const bool isIdle = thread.name.empty() ||
                        (thread.state == Thread::State::Blocked && std::string_view{thread.waitingFor} == idleWait);
    std::string lines;
    if (!isIdle || idleThreads == IdleThreads::List) {
        lines = fmt::format("\n  {} {}", thread.fullName(), describeState(thread));
        if (thread.isUnwinding) lines += ", while an exception unwinds it";
    }
    const bool mayBeRunning = thread.state == Thread::State::Stuck || thread.state == Thread::State::Frozen;
    if (thread.fibers != nullptr && !mayBeRunning) lines += listFibers(thread);
    return lines;
}

/// There can be hundreds of idle shards and helpers, which are never the cause of a deadlock.
std::string listThreads(const Kernel& kernel, IdleThreads idleThreads) {
    std::string lines;
    std::set<std::string> killedHosts;
    for (const std::shared_ptr<Thread>& thread : kernel.threads()) {
        lines += listThread(*thread, idleThreads);
        if (thread->process->isKilled) killedHosts.insert(thread->process->name);
    }
    if (idleThreads == IdleThreads::List) return lines;
    for (const std::string& host : killedHosts) {
        lines += fmt::format("\n  {} has been crashed or killed, so its calls fail, and it has yet to unwind", host);
    }
    return lines;
}

} // namespace

std::string describeException(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::bad_expected_access<std::error_code>& access) {
        return "value() of a Result that has an error: " + access.error().message();
    } catch (const std::exception& exception) {
        return exception.what();
    } catch (const Cancelled&) {
        return "Cancelled";
    } catch (...) {
        return "an exception that is no std::exception";
    }
}

std::string describeDeadlock(const Kernel& kernel) {
    return "deadlock: every thread waits, and no timer or input is to come" + listThreads(kernel, IdleThreads::Omit);
}

std::string describeLastStep(const Kernel& kernel, std::uint64_t maxSteps) {
    return fmt::format("the run passed its limit of {} steps; it may loop for ever, or be deadlocked beside a periodic "
                       "timer, or need a higher SimulationOptions::maxSteps{}",
                       maxSteps, listThreads(kernel, IdleThreads::Omit));
}

std::string describeAbandonment(const Kernel& kernel) {
    return "these could not be unwound, even by a cancellation, so their threads and memory are left behind:" +
           listThreads(kernel, IdleThreads::List);
}

std::string describeUseOfRealDescriptor(const Thread& user, int fd) {
    return fmt::format("{} used the real descriptor {}, which cannot be simulated; make each socket, file and runtime "
                       "inside the simulation, with Pinwheel's own calls",
                       user.fullName(), fd);
}

std::string describeForeignThread(const ForeignThread& found) {
    const std::string evidence =
        found.creator.empty() ? "a simulated reactor was woken by" : fmt::format("{:?} started", found.creator);
    return evidence +
           " a real thread, such as a std::thread, which cannot be simulated; use Simulation::thread or offload";
}

std::string describeTermination(const Thread& thread, const std::exception_ptr& error) {
    return fmt::format(
        "{} called std::terminate while its host was unwinding from a crash or a kill; its clean-up must "
        "expect errors, and hold a CancelShield if it waits{}",
        thread.fullName(), error ? "; the exception was: " + describeException(error) : "");
}

std::string describeStuckThread(const Thread& thread, const std::string& work, bool isBlocked, Duration limit) {
    const std::string place = work.empty() ? thread.fullName() : fmt::format("{}, in {},", thread.fullName(), work);
    const char* cause = isBlocked
                            ? "is blocked in a real system call, as in a wait for a std::future, a std::mutex or a "
                              "std::thread, or in a real sleep"
                            : "spins or computes without a switch, as in a loop with no wait and no maybeYield";
    return fmt::format("{} {}; no other simulated thread could run for {:g} s of real time, which is "
                       "SimulationOptions::stuckAfter",
                       place, cause, std::chrono::duration<double>{limit}.count());
}

} // namespace pinwheel::detail::sim
