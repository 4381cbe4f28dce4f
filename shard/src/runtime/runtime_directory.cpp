#include "runtime/runtime_directory.hpp"

#include "runtime/shard_inboxes.hpp"

namespace pinwheel::detail {

RuntimeDirectory& RuntimeDirectory::instance() {
    // The destructor of a static object may use the directory during exit, so the directory is never destroyed.
    static auto* const directory = new RuntimeDirectory;
    return *directory;
}

RuntimeDirectory::Entry::Entry(const ShardInboxes& inboxes) {
    RuntimeDirectory& directory = instance();
    const std::lock_guard lock{directory.mutex_};
    serial_ = RuntimeSerial{directory.nextSerial_};
    ++directory.nextSerial_;
    directory.runtimes_.emplace(serial_, &inboxes);
}

RuntimeDirectory::Entry::~Entry() {
    RuntimeDirectory& directory = instance();
    const std::lock_guard lock{directory.mutex_};
    directory.runtimes_.erase(serial_);
}

std::shared_ptr<Inbox> RuntimeDirectory::findInbox(RuntimeSerial runtime, unsigned shard) noexcept {
    RuntimeDirectory& directory = instance();
    const std::lock_guard lock{directory.mutex_};
    const auto found = directory.runtimes_.find(runtime);
    return found != directory.runtimes_.end() ? found->second->inbox(shard) : nullptr;
}

} // namespace pinwheel::detail
