#pragma once

#include "http/exchange_pool.hpp"
#include "http/request/body_buffer.hpp"

#include <pinwheel/net/http_server.hpp>

#include <memory>

namespace pinwheel::detail {

class Http2Stream;
struct PooledExchange;

/// One shard's part of an HttpServer.
struct HttpService {
    HttpRouter routes;
    HttpOptions options;
    BodyBudget bodyBudget = {.limit = options.maxBufferedBodyBytes};
    // The service is copied to each shard, and each needs pools of its own. So its first connection makes them.
    std::shared_ptr<ExchangePool<PooledExchange>> exchanges = nullptr;
    std::shared_ptr<ExchangePool<Http2Stream>> http2Streams = nullptr;
};

} // namespace pinwheel::detail
