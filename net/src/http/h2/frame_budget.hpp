#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace pinwheel::detail {

/// Counts the frames in a client's bytes, however those are divided. nghttp2 does not tell of the frames that it
/// ignores. A plain value.
class FrameCounter {
public:
    /// How many frames' lengths these next bytes complete.
    [[nodiscard]] std::int64_t count(std::string_view bytes) noexcept {
        std::int64_t frames = 0;
        while (bytes.size() > bytesToSkip_) {
            length_ = length_ * 256 + static_cast<unsigned char>(bytes[bytesToSkip_]);
            bytes.remove_prefix(bytesToSkip_ + 1);
            bytesToSkip_ = 0;
            ++lengthBytesSeen_;
            if (lengthBytesSeen_ < lengthSize) continue;
            ++frames;
            bytesToSkip_ = headerSize - lengthSize + length_;
            length_ = 0;
            lengthBytesSeen_ = 0;
        }
        bytesToSkip_ -= bytes.size();
        return frames;
    }

private:
    // A frame's header begins with the length of its payload.
    static constexpr std::size_t headerSize = 9;
    static constexpr std::size_t lengthSize = 3;
    static constexpr std::size_t prefaceSize = 24;

    std::size_t bytesToSkip_ = prefaceSize;
    std::size_t length_ = 0;
    std::size_t lengthBytesSeen_ = 0;
};

/// A client can send frames that cost work and achieve nothing, without end: pings, settings, empty data, or requests
/// that it resets at once. So each frame that comes costs one unit, and units come back only with what is useful, and
/// slowly with time. A client that runs out is flooding.
class FrameBudget {
public:
    explicit FrameBudget(std::uint32_t maxStreams) noexcept : most_{2000 + 4 * std::int64_t{maxStreams}} {}

    /// For each read, once its frames have earned what they can. False if they cost more than there is.
    [[nodiscard]] bool payFor(std::string_view bytes) noexcept {
        left_ = std::min(left_ - frames_.count(bytes), most_);
        if (left_ >= 0) return true;
        const Clock::time_point time = now();
        left_ = std::min(left_ + (time - refilled_) / timePerUnit, most_);
        refilled_ = time;
        return left_ >= 0;
    }

    /// Pays for the request's own frames, and for a reset.
    void noteResponse() noexcept { left_ += 8; }
    /// Of either direction. Pays for the frame, the updates of two windows, and a ping that measures the link.
    void noteData() noexcept { left_ += 4; }

private:
    static constexpr Duration timePerUnit = std::chrono::milliseconds{5};

    FrameCounter frames_;
    std::int64_t most_;
    std::int64_t left_ = most_;
    Clock::time_point refilled_ = now();
};

} // namespace pinwheel::detail
