#include "http/h2/response_writer.hpp"

#include "http/dates.hpp"
#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

namespace pinwheel::detail {
namespace {

/// What one frame can carry for any client.
constexpr std::size_t mostBytesGathered = std::size_t{16} * 1024;

/// These describe a connection of HTTP/1, and would make the response malformed (RFC 9113, section 8.2.2).
bool isConnectionSpecific(std::string_view name) noexcept {
    return isKeyword(name, "keep-alive") || isKeyword(name, "proxy-connection") || isKeyword(name, "te") ||
           isKeyword(name, "upgrade");
}

/// `name` is a literal in small letters, so nghttp2 need not copy it.
nghttp2_nv ownField(std::string_view name, std::string_view value) noexcept {
    nghttp2_nv field = makeHttp2Field(name, value);
    field.flags = NGHTTP2_NV_FLAG_NO_COPY_NAME;
    return field;
}

std::string_view digitsOf(const fmt::format_int& number) noexcept { return {number.data(), number.size()}; }

} // namespace

void Http2ResponseWriter::start(Duration timeout) noexcept {
    state_ = {.timeout = timeout};
    trailers_.clear();
    gathered_.clear();
}

std::size_t Http2ResponseWriter::retainedBytes() const noexcept {
    return headers_.capacity() + contentType_.capacity() + trailers_.capacity() + gathered_.capacity() +
           fields_.capacity() * sizeof(nghttp2_nv);
}

// ---- The handler's side

void Http2ResponseWriter::setHead(const ResponseHead& head) {
    headers_ = head.headers;
    contentType_ = head.contentType;
    state_.status = head.status;
    state_.contentLength = head.contentLength;
    state_.hasBody = head.hasBody;
    state_.bytesUntilEnd = head.hasBody && !head.hasTrailers ? head.contentLength : std::nullopt;
}

Result<void> Http2ResponseWriter::begin() {
    state_.hasBegun = true;
    return checkOpen();
}

Result<void> Http2ResponseWriter::write(std::string_view piece) {
    PINWHEEL_TRY(checkOpen());
    if (gathered_.size() + piece.size() <= mostBytesGathered) {
        gathered_ += piece;
        return {};
    }

    struct TakeBackOnExit {
        std::string_view& lent;
        ~TakeBackOnExit() { lent = {}; }
    };
    const TakeBackOnExit takeBack{state_.lent};
    state_.lent = piece;
    return flush();
}

void Http2ResponseWriter::setTrailers(std::string_view trailers) {
    if (state_.hasBody && !state_.bytesUntilEnd) trailers_ = trailers;
}

Result<void> Http2ResponseWriter::end() {
    if (state_.isWhollySent) return {};
    PINWHEEL_TRY(checkOpen());
    state_.hasEnded = true;
    publish();
    return {};
}

Result<void> Http2ResponseWriter::flush() {
    if (state_.isWhollySent) return {};
    PINWHEEL_TRY(checkOpen());
    publish();
    return awaitFlushed();
}

void Http2ResponseWriter::abort() noexcept {
    if (!checkOpen() || state_.isWhollySent) return;
    state_.lent = {};
    try {
        publish();
    } catch (const std::bad_alloc&) {
        resetStream(NGHTTP2_INTERNAL_ERROR);
    }
    state_.isAborted = true;
    if (isFlushed() || dependsOnClient()) resetStream(NGHTTP2_INTERNAL_ERROR);
    waiters_.wakeAll();
}

void Http2ResponseWriter::closeConnection() noexcept {
    if (link_.isOpen()) link_.session->goAway();
}

void Http2ResponseWriter::publish() {
    if (!state_.hasBegun || !checkOpen()) return;
    if (!state_.isHeadSubmitted) {
        submitHead();
    } else if (std::exchange(state_.isPaused, false)) {
        link_.session->resume(link_.id);
    }
}

bool Http2ResponseWriter::dependsOnClient() const noexcept {
    if (!link_.isOpen() || state_.headIsAll || state_.isWhollySent) return false;
    // nghttp2 wants room even for an empty frame.
    return std::max<std::size_t>(unpulled().size(), 1) > link_.session->roomFor(link_.id);
}

bool Http2ResponseWriter::isFlushed() const noexcept {
    if (state_.hasEnded) return state_.isWhollySent;
    return state_.isHeadSent == state_.hasBegun && unpulled().empty() && state_.lent.empty();
}

Result<void> Http2ResponseWriter::checkOpen() const noexcept {
    if (!link_.isOpen()) return failure(std::errc::connection_reset);
    if (state_.isAborted || state_.isReset) return failure(std::errc::broken_pipe);
    return {};
}

void Http2ResponseWriter::submitHead() {
    const fmt::format_int status{state_.status};
    const fmt::format_int length{state_.contentLength.value_or(0)};
    fields_.clear();
    fields_.push_back(ownField(":status", digitsOf(status)));
    fields_.push_back(ownField("date", currentHttpDate()));
    addFields(headers_);
    if (!contentType_.empty()) fields_.push_back(ownField("content-type", trimmed(contentType_)));
    if (state_.contentLength) fields_.push_back(ownField("content-length", digitsOf(length)));

    state_.headIsAll = state_.hasEnded && gathered_.empty() && trailers_.empty();
    link_.session->sendHead(link_.id, fields_, state_.headIsAll ? nullptr : &events_);
    state_.isHeadSubmitted = true;
}

/// nghttp2 puts the names into small letters as it copies them.
void Http2ResponseWriter::addFields(std::string_view lines) {
    while (!lines.empty()) {
        const std::string_view line = lines.substr(0, lines.find('\n') + 1);
        lines.remove_prefix(line.size());
        const std::string_view name = line.substr(0, line.find(':'));
        if (!isConnectionSpecific(name)) fields_.push_back(makeHttp2Field(name, trimmed(line.substr(name.size() + 1))));
    }
}

Result<void> Http2ResponseWriter::awaitFlushed() {
    while (!state_.isWhollySent) {
        PINWHEEL_TRY(checkOpen());
        if (isFlushed()) break;
        if (link_.connectionHasNoInput && state_.isHeadSent && link_.session->roomFor(link_.id) == 0) {
            resetStream(NGHTTP2_CANCEL); // no window will open again
            return failure(std::errc::broken_pipe);
        }
        const std::optional<Deadline> due = watchClient();
        if (!due) return failure(std::errc::timed_out);
        (void)waiters_.wait(*due, "an HTTP/2 response"); // `watchClient` judges a timeout
    }
    return {};
}

std::optional<Deadline> Http2ResponseWriter::watchClient() noexcept {
    if (state_.isReset || state_.isWhollySent) return std::nullopt;
    const std::uint64_t progress = link_.session->progressAheadOf(link_.id);
    if (!state_.due || progress > state_.progressAhead) {
        state_.due = Deadline{state_.timeout};
        state_.progressAhead = progress;
    } else if (hasPassed(*state_.due)) {
        resetStream(NGHTTP2_CANCEL);
        return std::nullopt;
    }
    return state_.due;
}

void Http2ResponseWriter::resetStream(nghttp2_error_code code) noexcept {
    if (link_.isOpen() && !std::exchange(state_.isReset, true)) link_.session->resetStream(link_.id, code);
}

// ---- The session's side

Http2StreamEvents::Pulled Http2ResponseWriter::onPull(std::span<char> buffer) {
    using Rest = Http2StreamEvents::Rest;
    const std::size_t fromGathered = unpulled().copy(buffer.data(), buffer.size());
    state_.gatheredBytesPulled += fromGathered;
    if (unpulled().empty()) {
        gathered_.clear();
        state_.gatheredBytesPulled = 0;
    }
    const std::size_t fromLent = state_.lent.copy(buffer.data() + fromGathered, buffer.size() - fromGathered);
    state_.lent.remove_prefix(fromLent);

    const std::size_t count = fromGathered + fromLent;
    if (state_.bytesUntilEnd) *state_.bytesUntilEnd -= count;
    if (state_.bytesUntilEnd == 0U) return {count, Rest::Nothing};
    if (!state_.hasEnded || !gathered_.empty()) {
        state_.isPaused = count == 0;
        return {count, Rest::More};
    }
    fields_.clear();
    addFields(trailers_);
    if (fields_.empty()) return {count, Rest::Nothing};
    link_.session->sendTrailers(link_.id, fields_);
    return {count, Rest::Trailers};
}

void Http2ResponseWriter::onSent(bool isLast) noexcept {
    state_.due.reset();
    state_.isHeadSent = true;
    state_.isWhollySent = isLast;
    if (state_.isAborted && isFlushed() && !isLast) resetStream(NGHTTP2_INTERNAL_ERROR);
    waiters_.wakeAll();
}

} // namespace pinwheel::detail
