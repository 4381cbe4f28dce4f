#include "http/h1/exchange_pool.hpp"

namespace pinwheel::detail {
namespace {

constexpr std::size_t mostSpareExchanges = 64;
/// A head of many tiny fields takes some thirty times its size in memory, so an exchange that has had one is not kept.
constexpr std::size_t mostHeadBytesKept = std::size_t{64} * 1024;

} // namespace

ExchangePool::ExchangePool(const HttpOptions& options)
    : maxHeaderBytes_{options.maxHeaderBytes}, maxBodyBytes_{options.maxBodyBytes},
      budget_{.limit = options.maxBufferedBodyBytes} {
    spare_.reserve(mostSpareExchanges); // so that `giveBack` cannot fail
}

std::unique_ptr<PooledExchange> ExchangePool::take() {
    if (spare_.empty()) return std::make_unique<PooledExchange>(maxHeaderBytes_, maxBodyBytes_, budget_);
    std::unique_ptr<PooledExchange> pooled = std::move(spare_.back());
    spare_.pop_back();
    return pooled;
}

void ExchangePool::giveBack(std::unique_ptr<PooledExchange> pooled) noexcept {
    if (spare_.size() == mostSpareExchanges || pooled->retainedBytes() > mostHeadBytesKept) return;
    pooled->exchange.reset();
    pooled->parser.reset();
    spare_.push_back(std::move(pooled));
}

} // namespace pinwheel::detail
