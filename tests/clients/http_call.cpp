#include "http_call.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <sstream>

namespace pinwheel::test {
namespace {

class Http1Call final : public SteppingCall {
public:
    Http1Call(const Address& server, const CallHead& head)
        : stream_{TcpStream::connect(server).value()}, isHead_{head.method == "HEAD"}, sendsChunks_{!head.length} {
        std::string text = head.method + " " + head.target + " HTTP/1.1\r\nHost: h\r\n";
        for (const auto& [name, value] : head.headers) text.append(name).append(": ").append(value).append("\r\n");
        if (sendsChunks_) text += "Transfer-Encoding: chunked\r\n";
        if (head.length > 0U) text += "Content-Length: " + std::to_string(*head.length) + "\r\n";
        (void)stream_.inner().writeAll(text + "\r\n"); // a server that refuses it need not take it all
    }

    Result<void> write(std::string_view bytes, Deadline deadline) override {
        if (!sendsChunks_) return stream_.inner().writeAll(bytes, deadline);
        std::ostringstream chunk;
        chunk << std::hex << bytes.size() << "\r\n" << bytes << "\r\n";
        return stream_.inner().writeAll(chunk.str(), deadline);
    }
    void endBody() override { (void)write("", {}); }

private:
    void receiveMore() override {
        const Result<void> received = answer().status == 0 ? receiveHead() : receiveBody();
        if (!received) answer().end = HttpAnswer::End::Cut;
    }

    Result<void> receiveFields(Fields& fields) {
        for (;;) {
            const std::string_view line = PINWHEEL_TRY(stream_.readUntil("\r\n", SIZE_MAX));
            if (line.empty()) return {};
            const std::size_t colon = line.find(':');
            fields.emplace_back(detail::lowered(line.substr(0, colon)), detail::trimmed(line.substr(colon + 1)));
        }
    }

    Result<void> receiveHead() {
        const int status = std::stoi(std::string{PINWHEEL_TRY(stream_.readUntil("\r\n", SIZE_MAX)).substr(9)});
        PINWHEEL_TRY(receiveFields(answer().headers));
        answer().hasContinue |= status == 100;
        if (status == 100) return {};
        answer().status = status;
        length_ = detail::parseNumber<std::size_t>(answer().header("content-length"));
        if (isHead_ || status == 204 || status == 304 || length_ == 0U) answer().end = HttpAnswer::End::Whole;
        return {};
    }

    Result<void> receiveBody() {
        if (!length_) return receiveChunk();
        std::string piece(std::min<std::size_t>(*length_ - answer().body.size(), 65536), '\0');
        piece.resize(PINWHEEL_TRY(stream_.read(piece)));
        if (piece.empty()) return failure(Error::EndOfStream);
        answer().body += piece;
        if (answer().body.size() == length_) answer().end = HttpAnswer::End::Whole;
        return {};
    }

    Result<void> receiveChunk() {
        const std::string sizeLine{PINWHEEL_TRY(stream_.readUntil("\r\n", SIZE_MAX))};
        std::string chunk(std::stoul(sizeLine, nullptr, 16), '\0');
        if (chunk.empty()) {
            PINWHEEL_TRY(receiveFields(answer().trailers));
            answer().end = HttpAnswer::End::Whole;
            return {};
        }
        PINWHEEL_TRY(stream_.readExactly(chunk));
        PINWHEEL_TRY(stream_.readUntil("\r\n", 0));
        answer().body += chunk;
        return {};
    }

    BufferedStream<TcpStream> stream_;
    bool isHead_;
    bool sendsChunks_;
    std::optional<std::size_t> length_; ///< Of the response's body.
};

} // namespace

std::string HttpAnswer::header(std::string_view name) const {
    const auto found = std::ranges::find(headers, detail::lowered(name), &Fields::value_type::first);
    return found != headers.end() ? found->second : "";
}

std::string HttpAnswer::headerList() const {
    std::string text;
    for (const auto& [name, value] : headers) {
        const bool isServers = name == "date" || name == "content-length" || name == "transfer-encoding";
        if (!isServers) text.append(name).append("=").append(value).append(";");
    }
    return text;
}

std::string HttpAnswer::summary() const { return std::to_string(status) + " " + (end == End::Whole ? body : "cut"); }

const HttpAnswer& SteppingCall::awaitUntil(const std::function<bool(const HttpAnswer&)>& holds) {
    while (answer_.end == HttpAnswer::End::NotYet && !holds(answer_)) receiveMore();
    return answer_;
}

const HttpAnswer& HttpCall::soFar() {
    return awaitUntil([](const HttpAnswer&) { return true; });
}

const HttpAnswer& HttpCall::awaitHead() {
    return awaitUntil([](const HttpAnswer& answer) { return answer.status != 0; });
}

const HttpAnswer& HttpCall::awaitBody(std::string_view ending) {
    return awaitUntil([ending](const HttpAnswer& answer) { return answer.body.ends_with(ending); });
}

const HttpAnswer& HttpCall::awaitEnd() {
    return awaitUntil([](const HttpAnswer&) { return false; });
}

std::unique_ptr<HttpCall> beginHttp1Call(const Address& server, const CallHead& head) {
    return std::make_unique<Http1Call>(server, head);
}

} // namespace pinwheel::test
