// No URL that is accepted, and no redirect from it, can break a request's line or its Host. An origin's normal form
// stays as it is. The input is a URL, a line feed, and a Location.

#include "fuzz.hpp"

#include "http/client/url.hpp"
#include "http/syntax.hpp"

namespace {

using namespace pinwheel;
using namespace pinwheel::detail;

bool isAcceptedUrl(std::string_view url) {
    const Result<UrlParts> parts = splitUrl(url);
    const Result<Origin> origin = parts ? parseOrigin(parts->origin) : failure(parts.error());
    if (!origin) return false;
    require(isFieldValue(parts->target) && parts->target.find_first_of(" \t#") == std::string_view::npos);
    require(parts->target.empty() || parts->target.starts_with('/') || parts->target.starts_with('?'));
    require(isHost(origin->authority));
    const Result<Origin> again = parseOrigin(origin->text);
    require(again && again->text == origin->text && again->hostAndPort == origin->hostAndPort);
    return true;
}

} // namespace

void fuzz(std::string_view bytes) {
    const std::string_view url = bytes.substr(0, bytes.find('\n'));
    if (!isAcceptedUrl(url)) return;
    const Result<std::string> itself = resolveReference(url, "");
    require(itself && isAcceptedUrl(*itself));
    if (url.size() == bytes.size()) return;
    const Result<std::string> target = resolveReference(url, bytes.substr(url.size() + 1));
    if (target) isAcceptedUrl(*target);
}
