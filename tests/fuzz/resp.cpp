// The commands, and the error if there is one, do not depend on how the input is split.

#include "fuzz.hpp"

#include <kv/resp.hpp>

namespace {

std::vector<std::string> transcript(std::string_view bytes, std::size_t step) {
    kv::Parser parser;
    std::vector<std::string> seen;
    try {
        for (std::size_t start = 0, end = 0; end < bytes.size();) {
            end = std::min(end + step, bytes.size());
            for (std::size_t taken = 1; taken != 0; start += taken) {
                const std::vector<char> copy(bytes.begin() + start,
                                             bytes.begin() + end); // so that a read past it shows
                std::vector<std::string_view> words;
                taken = parser.parse({copy.data(), copy.size()}, words);
                seen.insert(seen.end(), words.begin(), words.end());
                if (taken != 0) seen.emplace_back("end of command");
            }
        }
    } catch (const kv::ProtocolError& error) {
        seen.emplace_back(error.what());
    }
    return seen;
}

} // namespace

void fuzz(std::string_view bytes) { require(transcript(bytes, 1) == transcript(bytes, bytes.size())); }
