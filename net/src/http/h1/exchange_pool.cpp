#include "http/h1/exchange_pool.hpp"

namespace pinwheel::detail {
namespace {

constexpr std::size_t mostSpareExchanges = 64;
/// A head of many tiny fields takes some thirty times its size.
constexpr std::size_t mostHeadBytesKept = std::size_t{64} * 1024;

} // namespace

ExchangePool::ExchangePool(const HttpOptions& options)
    : limits_{options.maxHeaderBytes, options.maxBodyBytes}, budget_{.limit = options.maxBufferedBodyBytes} {
    spare_.reserve(mostSpareExchanges);
}

std::unique_ptr<Exchange> ExchangePool::take() {
    if (spare_.empty()) return std::make_unique<Exchange>(limits_, budget_);
    std::unique_ptr<Exchange> exchange = std::move(spare_.back());
    spare_.pop_back();
    return exchange;
}

void ExchangePool::giveBack(std::unique_ptr<Exchange> exchange) noexcept {
    if (spare_.size() == mostSpareExchanges) return;
    if (exchange->parser.retainedBytes() + exchange->writer.retainedBytes() > mostHeadBytesKept) return;
    exchange->parser.reset();
    spare_.push_back(std::move(exchange));
}

} // namespace pinwheel::detail
