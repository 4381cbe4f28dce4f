// The commands, and the error if there is one, do not depend on how the input is split.

#include "fuzz.hpp"

#include <kv/resp.hpp>

#include <vector>

namespace {

std::vector<std::string> transcript(std::string_view bytes, std::size_t step) {
    kv::Parser parser;
    std::vector<std::string> seen;
    try {
        for (std::size_t start = 0, end = 0; end < bytes.size();) {
            end = std::min(end + step, bytes.size());
            for (;;) {
                const std::string_view arrived = bytes.substr(start, end - start);
                const std::vector<char> copy(arrived.begin(), arrived.end()); // so that a read past it shows
                std::optional<kv::Request> request = parser.parse({copy.data(), copy.size()});
                if (!request) break;
                for (std::size_t i = 0; i < request->wordCount(); ++i) seen.emplace_back(request->takeWord());
                seen.emplace_back("end of command");
                start += request->length();
            }
        }
    } catch (const kv::ProtocolError& error) {
        seen.emplace_back(error.what());
    }
    return seen;
}

} // namespace

void fuzz(std::string_view bytes) { require(transcript(bytes, 1) == transcript(bytes, bytes.size())); }
