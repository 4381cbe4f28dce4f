#pragma once

#include "http/exchange.hpp"
#include "http/h1/message/head_parser.hpp"
#include "http/service.hpp"

#include <string>

namespace pinwheel::detail {

/// An exchange, and the memory that HTTP/1 needs beside it for the two heads.
struct PooledExchange {
    static constexpr std::size_t mostSpare = 64;

    explicit PooledExchange(HttpService& service)
        : exchange{service.options.maxBodyBytes, service.bodyBudget},
          parser{service.options.maxHeaderBytes, exchange.head()} {}

    void reset() noexcept {
        exchange.reset();
        parser.reset();
    }
    /// The memory for heads that the next request would reuse.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return exchange.retainedBytes() + parser.retainedBytes() + responseHeadText.capacity();
    }

    Exchange exchange;
    HeadParser parser;
    std::string responseHeadText;
};

} // namespace pinwheel::detail
