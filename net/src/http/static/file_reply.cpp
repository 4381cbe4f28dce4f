#include "http/static/file_reply.hpp"

#include "http/dates.hpp"
#include "http/static/byte_ranges.hpp"
#include "http/static/conditions.hpp"

#include <pinwheel/core/wall_clock.hpp>

#include <fmt/compile.h>

#include <algorithm>
#include <functional>

namespace pinwheel::detail {
namespace {

/// The tag has the time of the last change, in nanoseconds, since tools that copy or build files often set `modified`.
Validators validatorsOf(const InodeStatus& status, std::chrono::sys_seconds now) {
    const auto modified = static_cast<std::uint64_t>(status.modified.time_since_epoch().count());
    const auto changed = static_cast<std::uint64_t>(status.changed.time_since_epoch().count());
    const auto lastModified = std::chrono::floor<std::chrono::seconds>(status.modified);
    return {.entityTag = fmt::format(FMT_COMPILE("\"{:x}-{:x}-{:x}\""), modified, changed, status.size),
            .lastModified = std::min(lastModified, now)}; // RFC 9110 allows no date in the future
}

RangeSelection rangesAskedFor(const HttpRequest& request, std::uint64_t size, const Validators& validators,
                              std::chrono::sys_seconds now) {
    const std::optional<std::string_view> range = request.header("range");
    if (!range || request.method() != "GET") return {};
    if (!ifRangeHolds(request.headers(), validators, now)) return {};
    return selectRanges(*range, size);
}

/// A refusal does not get these, or a cache might keep it in the file's place.
void setCachingHeaders(HttpResponse& response, const ServedFile& served, const Validators& validators) {
    response.setHeader("Last-Modified", formatHttpDate(validators.lastModified));
    response.setHeader("ETag", validators.entityTag);
    if (!served.cacheControl.empty()) response.setHeader("Cache-Control", served.cacheControl);
}

std::string contentRangeOf(ByteRange range, std::uint64_t size) {
    return fmt::format("bytes {}-{}/{}", range.offset, range.last(), size);
}

Result<void> sendWholeFile(HttpResponse& response, const ServedFile& served) {
    response.setHeader("Content-Type", served.contentType);
    return response.sendFile(served.file, 0, served.status.size);
}

Result<void> sendOnePart(HttpResponse& response, const ServedFile& served, ByteRange part) {
    response.setStatus(206);
    response.setHeader("Content-Type", served.contentType);
    response.setHeader("Content-Range", contentRangeOf(part, served.status.size));
    return response.sendFile(served.file, part.offset, part.length);
}

Result<void> sendSeveralParts(HttpResponse& response, const ServedFile& served, std::span<const ByteRange> parts,
                              const Validators& validators) {
    // The file must not contain the boundary. This one depends on the very moment at which the file was last written.
    const std::string boundary = fmt::format("{:020}", std::hash<std::string>{}(validators.entityTag));
    const auto headOf = [&](ByteRange part) {
        return fmt::format("\r\n--{}\r\nContent-Type: {}\r\nContent-Range: {}\r\n\r\n", boundary, served.contentType,
                           contentRangeOf(part, served.status.size));
    };
    const std::string ending = fmt::format("\r\n--{}--\r\n", boundary);
    std::uint64_t length = ending.size();
    for (const ByteRange part : parts) length += headOf(part).size() + part.length;

    response.setStatus(206);
    response.setHeader("Content-Type", "multipart/byteranges; boundary=" + boundary);
    response.setContentLength(length);
    for (const ByteRange part : parts) {
        PINWHEEL_TRY(response.write(headOf(part)));
        PINWHEEL_TRY(response.sendFile(served.file, part.offset, part.length));
    }
    return response.write(ending);
}

} // namespace

Result<void> replyWithFile(const HttpRequest& request, HttpResponse& response, const ServedFile& served) {
    const auto now = std::chrono::floor<std::chrono::seconds>(wallClockNow());
    const Validators validators = validatorsOf(served.status, now);

    const Precondition precondition = evaluatePreconditions(request.headers(), validators, now);
    if (precondition == Precondition::Failed) return response.setStatus(412).send("the file is another version\n");
    if (precondition == Precondition::NotModified) {
        setCachingHeaders(response, served, validators);
        return response.setStatus(304).send("", "");
    }

    const RangeSelection ranges = rangesAskedFor(request, served.status.size, validators, now);
    if (ranges.kind == RangeSelection::Kind::Unsatisfiable) {
        response.setHeader("Content-Range", fmt::format("bytes */{}", served.status.size));
        return response.setStatus(416).send("the range is malformed, or outside the file\n");
    }

    setCachingHeaders(response, served, validators);
    response.setHeader("Accept-Ranges", "bytes");
    if (ranges.kind == RangeSelection::Kind::Whole) return sendWholeFile(response, served);
    if (ranges.parts.size() == 1) return sendOnePart(response, served, ranges.parts.front());
    return sendSeveralParts(response, served, ranges.parts, validators);
}

} // namespace pinwheel::detail
