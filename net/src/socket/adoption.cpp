#include "socket/adoption.hpp"

#include "platform/socket_platform.hpp"

#include <fmt/format.h>

#include <climits>
#include <mutex>
#include <set>

namespace pinwheel::detail {
namespace {

/// One thing that can be wrong with a descriptor. An error's value is the descriptor, so that the message can name it.
class DescriptorFault final : public std::error_category {
public:
    constexpr DescriptorFault(std::errc condition, const char* text) noexcept : condition_{condition}, text_{text} {}

    [[nodiscard]] std::error_code of(int fd) const noexcept { return {fd == 0 ? valueOfZero : fd, *this}; }

    [[nodiscard]] const char* name() const noexcept override { return "descriptor"; }
    [[nodiscard]] std::string message(int value) const override {
        return fmt::format("descriptor {} {}", value == valueOfZero ? 0 : value, text_);
    }
    [[nodiscard]] std::error_condition default_error_condition(int) const noexcept override { return condition_; }

private:
    static constexpr int valueOfZero = INT_MIN; ///< A value of zero would mean success.

    std::errc condition_;
    const char* text_;
};

const DescriptorFault isNotOpen{std::errc::bad_file_descriptor, "is not open"};
const DescriptorFault isNoSocket{std::errc::not_a_socket, "is not a socket"};
const DescriptorFault isNoListener{std::errc::invalid_argument, "is not a listening TCP or Unix stream socket"};

class BadListenFds final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "LISTEN_FDS"; }
    [[nodiscard]] std::string message(int) const override { return "LISTEN_FDS is not a number from 0 to 65535"; }
    [[nodiscard]] std::error_condition default_error_condition(int) const noexcept override {
        return std::errc::invalid_argument;
    }
};

const BadListenFds badListenFds;

Result<int> readOption(int fd, int name) noexcept {
    int value = 0;
    PINWHEEL_TRY(checked(socketPlatform().getOption(fd, SOL_SOCKET, name, &value, sizeof value)));
    return value;
}

/// The process's inherited descriptors, for one caller at a time. The environment cannot be changed while threads run,
/// so this remembers which have been taken.
class Inheritance : NonCopyable {
public:
    /// Each is a listener.
    [[nodiscard]] Result<std::vector<int>> untaken() const {
        constexpr int first = 3;
        const char* text = socketPlatform().listenFds();
        const std::optional<int> count = text != nullptr ? parseNumber<std::uint16_t>(trimmed(text)) : 0;
        if (!count) return failure(std::error_code{1, badListenFds});

        std::vector<int> descriptors;
        for (int fd = first; fd < first + *count; ++fd) {
            if (taken_.contains(fd)) continue;
            PINWHEEL_TRY(checkIsListener(fd));
            descriptors.push_back(fd);
        }
        return descriptors;
    }

    [[nodiscard]] Result<TcpListener> take(int fd) {
        taken_.insert(fd);
        return TcpListener::adopt(fd);
    }

private:
    static inline std::mutex mutex_;
    static inline std::set<int> taken_;
    std::lock_guard<std::mutex> lock_{mutex_};
};

} // namespace

Result<void> checkIsListener(int fd) {
    const Result<int> listens = readOption(fd, SO_ACCEPTCONN);
    if (!listens)
        return failure(listens.error() == std::errc::bad_file_descriptor ? isNotOpen.of(fd) : isNoSocket.of(fd));
    const int family = socketPlatform().localAddress(fd).data()->sa_family;
    const bool hasKnownFamily = family == AF_INET || family == AF_INET6 || family == AF_UNIX;
    if (*listens == 0 || readOption(fd, SO_TYPE) != SOCK_STREAM || !hasKnownFamily) return failure(isNoListener.of(fd));
    return {};
}

Result<std::vector<Address>> inheritedAddresses() {
    const Inheritance inheritance;
    const std::vector<int> descriptors = PINWHEEL_TRY(inheritance.untaken());
    std::vector<Address> addresses;
    addresses.reserve(descriptors.size());
    for (const int fd : descriptors) addresses.push_back(socketPlatform().localAddress(fd));
    return addresses;
}

Result<std::optional<TcpListener>> takeInherited(const Address& address) {
    Inheritance inheritance;
    const std::vector<int> descriptors = PINWHEEL_TRY(inheritance.untaken());
    for (const int fd : descriptors) {
        if (socketPlatform().localAddress(fd) == address) return inheritance.take(fd);
    }
    return std::nullopt;
}

} // namespace pinwheel::detail

namespace pinwheel {

Result<std::vector<TcpListener>> inheritedListeners() {
    detail::Inheritance inheritance;
    const std::vector<int> descriptors = PINWHEEL_TRY(inheritance.untaken());
    std::vector<TcpListener> listeners;
    listeners.reserve(descriptors.size());
    for (const int fd : descriptors) listeners.push_back(PINWHEEL_TRY(inheritance.take(fd)));
    return listeners;
}

} // namespace pinwheel
