#pragma once

#include "http/h1/head_parser.hpp"
#include "http/h1/response_writer.hpp"

#include <pinwheel/net/http_server.hpp>

namespace pinwheel::detail {

/// What only a request under way needs, so that an idle connection holds none of it.
struct Exchange {
    Exchange(const RequestLimits& limits, BodyBudget& budget) : parser{limits, budget} {}

    RequestParser parser;
    ResponseWriter writer;
};

/// Lends exchanges to the connections of one shard, and bounds the memory that they hold: the bodies of those in use,
/// and all of those that are not. It must outlive them.
class ExchangePool : NonCopyable {
public:
    explicit ExchangePool(const HttpOptions& options);

    /// Ready for a new request.
    [[nodiscard]] std::unique_ptr<Exchange> take();
    /// One that is destroyed instead is only not reused.
    void giveBack(std::unique_ptr<Exchange> exchange) noexcept;

private:
    RequestLimits limits_;
    BodyBudget budget_;
    std::vector<std::unique_ptr<Exchange>> spare_;
};

} // namespace pinwheel::detail
