#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/stream.hpp>

namespace pinwheel::detail {

/// The Stream concept as an interface, for AnyStream.
class ErasedStream : NonCopyable {
public:
    virtual ~ErasedStream() = default;

    [[nodiscard]] virtual Result<std::size_t> read(std::span<char> buffer, Deadline deadline) = 0;
    [[nodiscard]] virtual Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) = 0;
    [[nodiscard]] virtual Result<std::size_t> write(std::string_view bytes, Deadline deadline) = 0;
    [[nodiscard]] virtual Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) = 0;
    [[nodiscard]] virtual Result<void> writeAll(std::string_view bytes, Deadline deadline) = 0;
    [[nodiscard]] virtual Result<void> awaitRequest(Deadline deadline) = 0;
    [[nodiscard]] virtual Result<void> shutdownWrite(Deadline deadline) = 0;
    virtual void close() = 0;
    [[nodiscard]] virtual bool isReadable() = 0;
    [[nodiscard]] virtual bool draining() = 0;
};

template <Stream S>
class StreamHolder final : public ErasedStream {
public:
    explicit StreamHolder(S stream) : stream_{std::move(stream)} {}

    Result<std::size_t> read(std::span<char> buffer, Deadline deadline) override {
        return stream_.read(buffer, deadline);
    }
    Result<std::optional<std::size_t>> tryRead(std::span<char> buffer) override { return stream_.tryRead(buffer); }
    Result<std::size_t> write(std::string_view bytes, Deadline deadline) override {
        return stream_.write(bytes, deadline);
    }
    Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) override { return stream_.tryWrite(bytes); }
    Result<void> writeAll(std::string_view bytes, Deadline deadline) override {
        return stream_.writeAll(bytes, deadline);
    }
    Result<void> awaitRequest(Deadline deadline) override { return stream_.awaitRequest(deadline); }
    Result<void> shutdownWrite(Deadline deadline) override { return stream_.shutdownWrite(deadline); }
    void close() override { stream_.close(); }
    bool isReadable() override { return stream_.isReadable(); }
    bool draining() override { return stream_.draining(); }

private:
    S stream_;
};

} // namespace pinwheel::detail
