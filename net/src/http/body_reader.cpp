#include "body_reader.hpp"

#include "syntax.hpp"

namespace pinwheel::detail {
namespace {

constexpr Refusal badChunk{400, "a chunk or a trailer is malformed"};

bool areExtensions(std::string_view text) noexcept {
    if (text.empty()) return true;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size(); i += quoted && text[i] == '\\' ? 2U : 1U) quoted ^= text[i] == '"';
    return !quoted && text.contains(';') && text[text.find_first_not_of(" \t")] == ';';
}

} // namespace

BodyReader::BodyReader(std::optional<std::uint64_t> length, std::size_t maxBodyBytes, std::size_t maxLineBytes) noexcept
    : left_{length.value_or(0)}, bodyAllowance_{maxBodyBytes}, lineAllowance_{maxLineBytes},
      next_{length ? Next::End : Next::Size} {}

std::expected<std::size_t, Refusal> BodyReader::feed(std::string_view bytes, std::string& body) {
    std::size_t taken = 0;
    while (taken != bytes.size() && !done()) {
        const std::string_view piece = bytes.substr(taken, left_ != 0 ? left_ : lineAllowance_);
        if (left_ != 0) {
            body += piece;
            left_ -= piece.size();
            taken += piece.size();
            continue;
        }
        if (next_ == Next::EndOfChunk && !std::string_view{"\r\n"}.starts_with(piece.substr(0, 2)))
            return std::unexpected{badChunk};
        const std::size_t end = piece.find('\n');
        if (end == std::string_view::npos) {
            if (piece.size() < lineAllowance_) break;
            return std::unexpected{Refusal{431, "a chunk's size line or the trailers are too large"}};
        }
        if (const Refusal refusal = takeLine(piece.substr(0, end)); refusal.status != 0)
            return std::unexpected{refusal};
        taken += end + 1;
    }
    return taken;
}

Refusal BodyReader::takeLine(std::string_view line) {
    if (!line.ends_with('\r')) return badChunk;
    line.remove_suffix(1);
    if (!isFieldValue(line)) return badChunk;

    if (next_ == Next::EndOfChunk) {
        next_ = Next::Size;
    } else if (next_ == Next::Trailer) {
        if (line.empty()) return next_ = Next::End, Refusal{};
        if (!line.contains(':') || !isToken(line.substr(0, line.find(':')))) return badChunk;
        lineAllowance_ -= line.size() + 2;
    } else {
        const auto [end, error] = std::from_chars(line.begin(), line.end(), left_, 16);
        if (error != std::errc{} || !areExtensions({end, line.end()})) return badChunk;
        if (left_ > bodyAllowance_) return bodyTooLarge;
        bodyAllowance_ -= left_;
        next_ = left_ != 0 ? Next::EndOfChunk : Next::Trailer;
    }
    return {};
}

} // namespace pinwheel::detail
