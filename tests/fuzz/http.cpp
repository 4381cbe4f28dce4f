// The requests, and the refusal if there is one, do not depend on how the input is split, and keep to the limits.

#include "fuzz.hpp"

#include "http/h1/head_parser.hpp"

namespace {

using pinwheel::detail::RequestParser;

constexpr std::size_t headerLimit = 256;
constexpr std::size_t bodyLimit = 64;
constexpr std::size_t budgetLimit = 48;

void describe(const pinwheel::HttpRequest& request, std::vector<std::string>& seen) {
    require(request.body().size() <= budgetLimit && (request.path().starts_with('/') || request.path() == "*"));
    for (const std::string_view part : {request.method(), request.target(), request.path(), request.body()})
        seen.emplace_back(part);
    for (const auto& [name, value] : request.queryFields()) seen.emplace_back(name).append(value);
    for (const auto& [name, value] : request.headers())
        require(seen.emplace_back(name).append(value).find_first_of("\r\n") == std::string::npos);
}

std::vector<std::string> transcript(std::string_view bytes, std::size_t step) {
    pinwheel::detail::BodyBudget budget{.limit = budgetLimit};
    RequestParser parser{{headerLimit, bodyLimit}, budget};
    std::vector<std::string> seen;
    for (std::size_t start = 0, end = 0; end < bytes.size();) {
        end = std::min(end + step, bytes.size());
        for (;; parser.reset()) {
            const std::vector<char> copy(bytes.begin() + start, bytes.begin() + end); // so that a read past it shows
            start += parser.feed({copy.data(), copy.size()});
            if (parser.state() == RequestParser::State::Refused) {
                require(budget.used == 0);
                seen.push_back(std::to_string(parser.refusal().status));
                return seen;
            }
            if (parser.state() != RequestParser::State::Complete) break;
            require(budget.used == parser.request().body().size());
            describe(parser.request(), seen);
        }
        require(end - start < headerLimit);
    }
    return seen;
}

} // namespace

void fuzz(std::string_view bytes) { require(transcript(bytes, 1) == transcript(bytes, bytes.size())); }
