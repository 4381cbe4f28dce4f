#pragma once

#include "http/exchange.hpp"
#include "http/h1/message/head_parser.hpp"

#include <pinwheel/net/http_server.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// An exchange, and the memory that HTTP/1 needs beside it for the two heads.
struct PooledExchange {
    PooledExchange(std::size_t maxHeaderBytes, std::size_t maxBodyBytes, BodyBudget& budget)
        : exchange{maxBodyBytes, budget}, parser{maxHeaderBytes, exchange.head()} {}

    /// The memory for heads that the next request would reuse.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return exchange.retainedBytes() + parser.retainedBytes() + responseHeadText.capacity();
    }

    Exchange exchange;
    HeadParser parser;
    std::string responseHeadText;
};

/// An idle connection should hold no memory for requests, and a request should allocate none. So the connections of a
/// shard borrow an exchange from this pool for each request. The pool bounds the memory of those that are spare, and
/// has the budget for the bodies of those in use, so it must outlive them.
class ExchangePool : NonCopyable {
public:
    explicit ExchangePool(const HttpOptions& options);

    /// The exchange is ready for a new request.
    [[nodiscard]] std::unique_ptr<PooledExchange> take();
    /// A borrower may destroy the exchange instead, as when an exception passes.
    void giveBack(std::unique_ptr<PooledExchange> pooled) noexcept;

private:
    std::size_t maxHeaderBytes_;
    std::size_t maxBodyBytes_;
    BodyBudget budget_;
    std::vector<std::unique_ptr<PooledExchange>> spare_;
};

} // namespace pinwheel::detail
