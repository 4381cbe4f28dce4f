#pragma once

// Running code on other shards, in the sender's scheduling group. One group's posts and calls from one shard to another
// start in the order sent, and a shard may address itself. A shard number that does not exist throws
// `std::out_of_range`. Once a shard is stopping, only clean-up on a fiber can post; the rest get `Error::Stopped`, so
// that no chain of posts outlasts a stop.

#include <pinwheel/shard/detail/messaging/call.hpp>
#include <pinwheel/shard/detail/messaging/post.hpp>
#include <pinwheel/shard/detail/messaging/stack_first.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <array>
#include <concepts>
#include <memory_resource>
#include <numeric>
#include <span>
#include <vector>

namespace pinwheel {

/// Runs `function` on a fiber of `shard`, and gives its result or throws its exception.
///
/// It returns only when the remote call has ended: cancelling the caller cancels that call and waits for it. Capturing
/// by reference is therefore safe, and nothing is allocated. Throws `std::system_error` if `shard` is at `maxFibers`.
/// Waits; fibers of a shard only.
///
///     const std::size_t size = submitTo(shardOf(hash), [&] { return tables.local().sizeOf(key); });
template <std::invocable F>
detail::ValueOf<F> submitTo(unsigned shard, F function) {
    detail::Call<F> call;
    call.prepare(shard, function);
    detail::exchangeCall(call, {}, "submitTo");
    return call.outcome().take();
}

/// As above, but the deadline cancels the remote call. If that ends it, gives `std::errc::timed_out`; a call that
/// completes all the same gives its result. Waits; fibers of a shard only.
template <std::invocable F>
[[nodiscard]] Result<detail::ValueOf<F>> submitTo(unsigned shard, F function, Deadline deadline) {
    detail::Call<F> call;
    call.prepare(shard, function);
    detail::exchangeCall(call, deadline, "submitTo");
    return call.outcome().takeResult(deadline);
}

/// Has `shard` run `function`, and does not wait for that. The function runs on that shard's loop: it may spawn, but
/// not wait. Waits while the ring is full, and may yield after the post; fibers of a shard only.
///
///     PINWHEEL_TRY(postTo(owner, [key] { forget(key); })); // by value, since the caller does not wait
template <std::invocable F>
[[nodiscard]] Result<void> postTo(unsigned shard, F&& function, Deadline deadline = {}) {
    const detail::MaybeYieldAfter fairness{"postTo", detail::Cost::Memory};
    detail::Post<std::decay_t<F>> post{std::in_place, std::forward<F>(function)};
    const Result<void> sent = detail::send(shard, post.message(), deadline, "postTo");
    if (sent) post.sent();
    return sent;
}

/// As `postTo`, but if the ring is full gives false and leaves `function` as it was. Never waits; shards only.
template <std::invocable F>
[[nodiscard]] Result<bool> tryPostTo(unsigned shard, F&& function) {
    const Result<bool> room = detail::hasRoom(shard, "tryPostTo");
    if (!room || !*room) return room;
    detail::Post<std::decay_t<F>> post{std::in_place, std::forward<F>(function)};
    detail::sendAtOnce(shard, post.message());
    post.sent();
    return true;
}

/// Runs `function` on each of `shards` at once, at the cost of one wait. Gives the results in the order of `shards`,
/// in a vector unless they are void.
///
/// Several threads call the one function, so it is const. All calls end before this does; if any threw, the first in
/// order is thrown again. Waits; fibers of a shard only.
template <typename F>
    requires std::invocable<const F&>
auto invokeOn(std::span<const unsigned> shards, const F& function) {
    using Value = detail::ValueOf<const F>;
    auto shared = [&function]() -> Value { return std::invoke(function); };
    detail::StackFirst<2048> memory; // enough for half a dozen calls
    std::pmr::vector<detail::Call<decltype(shared)>> calls(shards.size(), memory.resource());
    std::pmr::vector<detail::PendingCall*> pending(shards.size(), memory.resource());
    for (std::size_t i = 0; i < shards.size(); ++i) {
        calls[i].prepare(shards[i], shared);
        pending[i] = &calls[i];
    }
    detail::exchangeCalls(pending, {}, "invokeOn");

    if constexpr (std::is_void_v<Value>) {
        for (auto& call : calls) call.outcome().take();
    } else {
        std::vector<Value> results;
        results.reserve(calls.size());
        for (auto& call : calls) results.push_back(call.outcome().take());
        return results;
    }
}

/// `invokeOn` for every shard, in order. Waits; fibers of a shard only.
///
///     const std::vector<unsigned> numbers = invokeOnAll([] { return thisShard(); });
template <typename F>
    requires std::invocable<const F&>
auto invokeOnAll(const F& function) {
    detail::StackFirst<64> memory;
    std::pmr::vector<unsigned> all(shardCount(), memory.resource());
    std::iota(all.begin(), all.end(), 0U);
    return invokeOn(all, function);
}

} // namespace pinwheel
