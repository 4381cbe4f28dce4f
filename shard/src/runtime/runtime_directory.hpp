#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/runtime/instances.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace pinwheel::detail {

class ShardInboxes;

/// A ForeignPtr or a waiting caller can outlive a runtime, so it holds no pointer to the runtime, only a serial number
/// that is never reused. The process's one directory turns that number into an inbox while the runtime lives. Any
/// thread.
class RuntimeDirectory {
public:
    /// Lists one runtime, under a new serial number, for as long as the entry lives.
    class Entry : NonCopyable {
    public:
        explicit Entry(const ShardInboxes& inboxes);
        ~Entry();

        [[nodiscard]] RuntimeSerial serial() const noexcept { return serial_; }

    private:
        RuntimeSerial serial_{};
    };

    /// Null once that runtime has been destroyed.
    [[nodiscard]] static std::shared_ptr<Inbox> findInbox(RuntimeSerial runtime, unsigned shard) noexcept;

private:
    [[nodiscard]] static RuntimeDirectory& instance();

    std::mutex mutex_;
    std::map<RuntimeSerial, const ShardInboxes*> runtimes_;
    std::uint64_t nextSerial_ = 0;
};

} // namespace pinwheel::detail
