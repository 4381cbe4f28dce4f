#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <memory>
#include <vector>

namespace pinwheel::detail {

struct HttpService;

/// An idle connection should hold no memory for requests, and a request should allocate none. So the connections of a
/// shard borrow a `T`, an exchange with what its protocol needs beside it, for each request. The pool bounds the memory
/// of those that are spare.
template <typename T>
class ExchangePool : NonCopyable {
public:
    explicit ExchangePool(std::size_t mostSpare) : mostSpare_{mostSpare} {
        spare_.reserve(mostSpare); // so that `giveBack` cannot fail
    }

    /// The exchange is ready for a new request.
    [[nodiscard]] std::unique_ptr<T> take(HttpService& service) {
        if (spare_.empty()) return std::make_unique<T>(service);
        std::unique_ptr<T> pooled = std::move(spare_.back());
        spare_.pop_back();
        return pooled;
    }

    /// A borrower may destroy the exchange instead, as when an exception passes.
    void giveBack(std::unique_ptr<T> pooled) noexcept {
        if (spare_.size() == mostSpare_ || pooled->retainedBytes() > mostBytesKept) return;
        pooled->reset();
        spare_.push_back(std::move(pooled));
    }

private:
    /// A head of many tiny fields takes some thirty times its size in memory, so an exchange that has had one is not
    /// kept.
    static constexpr std::size_t mostBytesKept = std::size_t{64} * 1024;

    std::size_t mostSpare_;
    std::vector<std::unique_ptr<T>> spare_;
};

} // namespace pinwheel::detail
