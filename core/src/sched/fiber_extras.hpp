#pragma once

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// A fiber's name and its FiberLocals. Most fibers have neither, so these are kept out of the fiber's record.
struct FiberExtras {
    std::string name;
    Label label{WorkKind::Fiber};
    std::vector<std::pair<std::uint64_t, std::shared_ptr<void>>> locals;

    void setName(std::string text) {
        name = text.contains('\0') ? printable(text) : std::move(text); // a NUL would cut the label short
        label.name = name.c_str();
        label.cachedActivity.set(internActivity(ActivityKind::FiberName, name));
    }

    /// Destroys the newest first. A destructor may wait, or use another local.
    void destroyLocals() noexcept {
        while (!locals.empty()) {
            const std::shared_ptr<void> last = std::move(locals.back().second);
            locals.pop_back();
        }
    }
};

[[nodiscard]] inline bool hasName(const FiberControl& fiber) noexcept {
    return fiber.extras != nullptr && fiber.label == &fiber.extras->label;
}

} // namespace pinwheel::detail
