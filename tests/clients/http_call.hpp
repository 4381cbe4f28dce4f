#pragma once

// One request as a client sees it, in terms that fit any version of HTTP.

#include <pinwheel/net.hpp>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace pinwheel::test {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct CallHead {
    std::string method = "GET";
    std::string target = "/";
    Fields headers = {};
    std::optional<std::uint64_t> length = 0; ///< Of the body. If empty, `endBody` ends it.
};

/// What has come of a response so far. Names are in small letters.
struct HttpAnswer {
    enum class End : std::uint8_t { NotYet, Whole, Cut };

    bool hasContinue = false;
    int status = 0;
    Fields headers;
    std::string body;
    Fields trailers;
    End end = End::NotYet;

    /// Empty if there is none.
    [[nodiscard]] std::string header(std::string_view name) const;
    /// "name=value;" for each but the date and the framing.
    [[nodiscard]] std::string headerList() const;
    /// "STATUS BODY", or "STATUS cut".
    [[nodiscard]] std::string summary() const;
};

/// It takes nothing of the response except while it is awaited. Destroying it is how the client leaves.
class HttpCall {
public:
    virtual ~HttpCall() = default;

    /// Sends more of the body, as fast as the server takes it.
    [[nodiscard]] virtual Result<void> write(std::string_view bytes, Deadline deadline = {}) = 0;
    virtual void endBody() = 0;

    [[nodiscard]] const HttpAnswer& soFar();
    /// Each also returns when the response has ended.
    virtual const HttpAnswer& awaitUntil(const std::function<bool(const HttpAnswer&)>& holds) = 0;
    const HttpAnswer& awaitHead();
    const HttpAnswer& awaitBody(std::string_view ending);
    const HttpAnswer& awaitEnd();
};

/// A call that gets its answer a step at a time.
class SteppingCall : public HttpCall {
public:
    const HttpAnswer& awaitUntil(const std::function<bool(const HttpAnswer&)>& holds) final;

protected:
    virtual void receiveMore() = 0;
    [[nodiscard]] HttpAnswer& answer() noexcept { return answer_; }

private:
    HttpAnswer answer_;
};

/// Each call has a connection of its own.
[[nodiscard]] std::unique_ptr<HttpCall> beginHttp1Call(const Address& server, const CallHead& head);
[[nodiscard]] std::unique_ptr<HttpCall> beginHttp2Call(const Address& server, const CallHead& head);

} // namespace pinwheel::test
