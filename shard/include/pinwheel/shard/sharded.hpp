#pragma once

#include <pinwheel/shard/detail/runtime/instances.hpp>
#include <pinwheel/shard/submit.hpp>

#include <memory>
#include <vector>

namespace pinwheel {

/// State with no locks: one `T` for each shard, built, used and destroyed only there.
///
/// Make and destroy it on a fiber of a shard; both wait. In between, every shard of that runtime may use it. Unless a
/// call says otherwise, it waits, and only fibers may make it.
///
///     Sharded<Table> tables{capacity};
///     tables.invokeOn(shardOf(hash), [&](Table& table) { table.insert(key, value); });
///     const std::size_t rows = tables.mapReduce([](Table& table) { return table.size(); }, 0UZ, std::plus{});
template <typename T>
class Sharded {
public:
    /// Builds each `T` from `arguments`, which several threads read at once. If a constructor throws, those that were
    /// built are ended as by the destructor, and the exception comes back.
    template <typename... Args>
        requires std::constructible_from<T, const Args&...>
    explicit Sharded(const Args&... arguments) : instances_(shardCount()) {
        try {
            pinwheel::invokeOnAll([&] {
                instances_[thisShard()] = std::make_unique<T>(arguments...);
                detail::registerInstance(id_, &local());
            });
        } catch (...) {
            end();
            throw;
        }
    }

    Sharded(const Sharded&) = delete;
    Sharded& operator=(const Sharded&) = delete;

    /// Calls `T::stop()`, if there is one, on every shard. Only when all have returned are the instances destroyed, so
    /// a `stop()` can still call the others.
    ~Sharded() { end(); }

    /// The calling shard's instance. Never waits; any code on a shard.
    [[nodiscard]] T& local() const noexcept { return *instances_[detail::thisShardOf(runtime_, "Sharded::local")]; }

    /// `submitTo`, with that shard's instance as the argument.
    template <std::invocable<T&> F>
    detail::ValueOf<F, T&> invokeOn(unsigned shard, F function) const {
        return submitTo(shard, bound(std::move(function)));
    }
    /// `submitTo` with a deadline, and with that shard's instance as the argument.
    template <std::invocable<T&> F>
    [[nodiscard]] Result<detail::ValueOf<F, T&>> invokeOn(unsigned shard, F function, Deadline deadline) const {
        return submitTo(shard, bound(std::move(function)), deadline);
    }

    /// `pinwheel::invokeOn` for several shards, with each one's instance as the argument.
    template <typename F>
        requires std::invocable<const F&, T&>
    auto invokeOn(std::span<const unsigned> shards, const F& function) const {
        return pinwheel::invokeOn(shards, [&] { return std::invoke(function, local()); });
    }

    /// `pinwheel::invokeOnAll`, with each shard's instance as the argument.
    template <typename F>
        requires std::invocable<const F&, T&>
    auto invokeOnAll(const F& function) const {
        return pinwheel::invokeOnAll([&] { return std::invoke(function, local()); });
    }

    /// Maps every instance at once, each on its shard, then folds the results here, in shard order.
    template <typename Map, typename Sum, std::invocable<Sum, detail::ValueOf<const Map, T&>> Reduce>
    [[nodiscard]] Sum mapReduce(const Map& map, Sum initial, Reduce reduce) const {
        auto results = invokeOnAll(map);
        for (auto&& result : results) initial = std::invoke(reduce, std::move(initial), std::move(result));
        return initial;
    }

    /// `pinwheel::postTo`, with that shard's instance as the argument. Dropped if it arrives after the instance's end.
    template <std::invocable<T&> F>
    [[nodiscard]] Result<void> postTo(unsigned shard, F function, Deadline deadline = {}) const {
        return pinwheel::postTo(shard, boundById(std::move(function)), deadline);
    }
    /// `pinwheel::tryPostTo`, with that shard's instance as the argument. Never waits; any code on a shard.
    template <typename F>
        requires std::invocable<std::decay_t<F>&, T&>
    [[nodiscard]] Result<bool> tryPostTo(unsigned shard, F&& function) const {
        const Result<bool> room = detail::hasRoom(shard, "tryPostTo");
        if (!room || !*room) return room; // before `function` is moved from
        return pinwheel::tryPostTo(shard, boundById(std::forward<F>(function)));
    }

private:
    template <typename F>
    [[nodiscard]] auto bound(F function) const {
        return [this, function = std::move(function)]() mutable { return std::invoke(function, local()); };
    }

    template <typename F>
    [[nodiscard]] auto boundById(F function) const {
        return [id = id_, function = std::move(function)]() mutable {
            if (void* instance = detail::findInstance(id)) std::invoke(function, *static_cast<T*>(instance));
        };
    }

    /// Posts and dropped ForeignPtrs that were sent earlier may refer to the instances, so they come first.
    void end() noexcept {
        const CancelShield shield;
        if constexpr (requires(T& instance) { instance.stop(); }) {
            detail::cleanUpOnAllAfterMessages(detail::labelOf<detail::WorkKind::Fiber, T>, [this] {
                if (instances_[thisShard()]) (void)local().stop(); // a destructor has nobody to give a result to
            });
        }
        detail::cleanUpOnAllAfterMessages(detail::labelOf<detail::WorkKind::Fiber, T>, [this] {
            detail::unregisterInstance(id_);
            // The fibers that a `T` joins as it ends may call `local`, and `reset` would have cleared the pointer by
            // then.
            delete instances_[thisShard()].get();
            (void)instances_[thisShard()].release(); // it has just been deleted
        });
    }

    std::vector<std::unique_ptr<T>> instances_;
    detail::RuntimeSerial runtime_ = detail::thisRuntime();
    detail::InstanceId id_ = detail::newInstanceId();
};

} // namespace pinwheel
