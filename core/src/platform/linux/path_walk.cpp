// The kernel is only ever given one name, which is not "..", in a directory that was reached in the same way, and is
// told not to follow a link. So whatever is renamed or replaced meanwhile, no step leaves the folder. A link is read,
// and its text takes the place of its name. ".." goes back to the directory that the walk came from.

#include "platform/linux/path_walk.hpp"

#include "platform/linux/file_calls.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <optional>
#include <vector>

namespace pinwheel::detail {
namespace {

class PathWalk {
public:
    PathWalk(int folder, std::string path) noexcept : folder_{folder}, rest_{std::move(path)} {}

    Result<Descriptor> open(int flags) {
        while (!rest_.empty()) {
            // The slashes after a name are dropped with it, so this one begins the path or a link.
            if (rest_.starts_with('/')) return failure(systemError(EXDEV));
            const std::string name = rest_.substr(0, rest_.find('/'));
            rest_.erase(0, name.size());

            const std::optional<std::string> link = PINWHEEL_TRY(readLink(name));
            if (link) {
                PINWHEEL_TRY(follow(*link));
                continue;
            }
            if (rest_.empty() && name != "..") return openName(name, flags);
            PINWHEEL_TRY(changeDirectory(name));
            rest_.erase(0, rest_.find_first_not_of('/'));
        }
        return openName(".", flags);
    }

private:
    static constexpr int mostLinks = 40; // as in the kernel

    [[nodiscard]] int current() const noexcept { return entered_.empty() ? folder_ : entered_.back().get(); }

    [[nodiscard]] Result<Descriptor> openName(const std::string& name, int flags) const noexcept {
        return Descriptor::from(
            retryIfInterrupted([&] { return openat(current(), name.c_str(), flags | O_NOFOLLOW); }));
    }

    /// None if the name is something else than a link.
    [[nodiscard]] Result<std::optional<std::string>> readLink(const std::string& name) const {
        if (name == "..") return std::nullopt;
        std::array<char, PATH_MAX> text{};
        const ssize_t length = readlinkat(current(), name.c_str(), text.data(), text.size());
        if (length < 0 && errno == EINVAL) return std::nullopt;
        if (length < 0) return failure(systemError(errno));
        return std::string{text.data(), static_cast<std::size_t>(length)};
    }

    [[nodiscard]] Result<void> follow(const std::string& link) {
        ++linksFollowed_;
        if (linksFollowed_ > mostLinks) return failure(systemError(ELOOP));
        rest_.insert(0, link);
        return {};
    }

    [[nodiscard]] Result<void> changeDirectory(const std::string& name) {
        if (name == ".") return {};
        if (name == "..") {
            if (entered_.empty()) return failure(systemError(EXDEV));
            entered_.pop_back();
            return {};
        }
        Descriptor directory = PINWHEEL_TRY(openName(name, O_PATH | O_DIRECTORY | O_CLOEXEC));
        entered_.push_back(std::move(directory));
        return {};
    }

    const int folder_;
    std::string rest_;                ///< What is still to be walked, from `current()`.
    std::vector<Descriptor> entered_; ///< The directories below the folder, outermost first.
    int linksFollowed_ = 0;
};

} // namespace

Result<Descriptor> walkBeneath(int folder, const std::string& path, int flags) {
    if (path.empty()) return failure(systemError(ENOENT));
    if (path.size() >= PATH_MAX) return failure(systemError(ENAMETOOLONG));
    return PathWalk{folder, path}.open(flags);
}

} // namespace pinwheel::detail
