#include "http/client/local/local_client.hpp"

#include <pinwheel/core/timeout.hpp>

namespace pinwheel::detail {

LocalClient::LocalClient(const OutgoingRequest& request, Duration bodyTimeout, WaitQueue& progress)
    : progress_{progress}, timeout_{bodyTimeout}, bytes_{request.bytes()}, unread_{bytes_} {
    if (request.source() != nullptr) source_.emplace(*request.source());
}

Result<void> LocalClient::checkSource() const {
    if (sourceException_) std::rethrow_exception(sourceException_);
    if (sourceError_) return failure(sourceError_);
    return {};
}

void LocalClient::endUpload() noexcept {
    isCutShort_ |= isUploading();
    source_.reset();
}

void LocalClient::leave() noexcept {
    hasGone_ = true;
    awaitingLeave_.wakeAll();
}

Address LocalClient::address() const noexcept { return Address::parse("127.0.0.1:0").value_or(Address{}); }

Refusable<std::string_view> LocalClient::nextPiece(std::uint64_t /*room*/, Deadline deadline) {
    if (isCutShort_) return clientHasGone;
    if (source_) return readSource(earlierOf(deadline, timeout_));
    return std::exchange(unread_, {});
}

Refusable<std::string_view> LocalClient::readSource(Deadline deadline) {
    struct InSource {
        explicit InSource(LocalClient& given) noexcept : client{given} { client.isInSource_ = true; }
        ~InSource() {
            client.isInSource_ = false;
            client.progress_.wakeAll();
        }
        LocalClient& client;
    };
    constexpr std::size_t longestPiece = std::size_t{32} * 1024;
    bytes_.resize(longestPiece);

    const InSource inSource{*this};
    Result<std::size_t> count;
    try {
        count = withTimeout(deadline, [&] { return source_->read(bytes_); });
    } catch (const Cancelled&) {
        throw;
    } catch (...) { // it is the caller's, and not the handler's
        sourceException_ = std::current_exception();
        count = failure(std::errc::operation_canceled);
    }
    if (count) return std::string_view{bytes_}.substr(0, *count);
    if (count.error() == std::errc::timed_out && hasPassed(deadline)) return requestIsLate;
    sourceError_ = count.error();
    return clientHasGone;
}

} // namespace pinwheel::detail
