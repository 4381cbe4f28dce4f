#include "http/response/response_headers.hpp"

#include "http/append_all.hpp"
#include "http/header_rules.hpp"
#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

void ResponseHeaders::add(std::string_view name, std::string_view value) {
    requireResponseHeader(name, value);
    append(name, value);
}

void ResponseHeaders::set(std::string_view name, std::string_view value) {
    requireResponseHeader(name, value);
    remove(name, &displaced_);
    if (value.empty() && isKeyword(name, "content-type")) {
        hasContentType_ = true;
        return;
    }
    append(name, value);
}

void ResponseHeaders::rewindToMark() noexcept {
    text_.erase(marked_);
    text_ += displaced_; // it has had room for all of these before
    mark();
    for (const std::string_view name : {"content-type", "content-encoding", "upgrade"}) remove(name);
    hasContentType_ = false;
    hasUpgrade_ = false;
}

void ResponseHeaders::append(std::string_view name, std::string_view value) {
    appendAll(text_, name, ": ", value, crlf);
    hasContentType_ |= isKeyword(name, "content-type");
    hasUpgrade_ |= isKeyword(name, "upgrade");
}

void ResponseHeaders::remove(std::string_view name, std::string* displaced) {
    std::size_t start = 0;
    while (start != text_.size()) {
        const std::string_view rest = text().substr(start);
        const std::size_t length = rest.find('\n') + 1;
        if (equalsIgnoringCase(rest.substr(0, rest.find(':')), name)) {
            if (start < marked_ && displaced != nullptr) *displaced += rest.substr(0, length);
            text_.erase(start, length);
            if (start < marked_) marked_ -= length;
        } else {
            start += length;
        }
    }
}

} // namespace pinwheel::detail
