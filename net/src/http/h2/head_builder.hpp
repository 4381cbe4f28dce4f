#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

#include <string>
#include <vector>

namespace pinwheel::detail {

/// Collects the fields of an HTTP/2 request, and turns them into the RequestHead that HTTP/1.1 would have given.
/// nghttp2 has already refused what RFC 9113 calls malformed.
class Http2HeadBuilder {
public:
    explicit Http2HeadBuilder(std::size_t maxHeaderBytes) noexcept : maxHeaderBytes_{maxHeaderBytes} {}

    /// Past the limit it keeps nothing more. It gives false far past it, where even an answer is too much work: a few
    /// bytes of HPACK can stand for thousands.
    [[nodiscard]] bool add(std::string_view name, std::string_view value);
    /// From now on `add` is given trailers, which are only counted.
    void endHead(bool hasBody) noexcept;

    /// Fills in `head`, with views that last until `clear`. Gives whether the client waits for "100 Continue". A
    /// refused head still has its method.
    [[nodiscard]] Refusable<bool> build(RequestHead& head);

    void clear() noexcept;
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return text_.capacity() + cookies_.capacity() + fields_.capacity() * sizeof(FieldSizes);
    }

private:
    struct FieldSizes {
        std::size_t name;
        std::size_t value;
    };

    /// Gives the value of `:authority`, if there is one.
    [[nodiscard]] std::optional<std::string_view> split(RequestHead& head);
    void joinCookies(std::vector<HttpField>& headers);

    std::size_t maxHeaderBytes_;
    std::string text_; ///< Each field's name and then its value, with nothing between.
    std::vector<FieldSizes> fields_;
    std::string cookies_;
    std::size_t bytesSeen_ = 0;
    std::optional<Refusal> refusal_;
    bool hasEnded_ = false;
    bool hasBody_ = false;
};

} // namespace pinwheel::detail
