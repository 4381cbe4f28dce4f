#pragma once

#include <pinwheel/core/activity_scope.hpp>

#include <optional>

namespace kv {

struct Command;

/// Has the shard's time count for a command, under a name such as `GET` or `CONFIG GET`. A client mostly sends many of
/// one command together, so this keeps one scope for as long as the command stays the same. No call waits; one fiber.
class CommandActivity {
public:
    /// With null, the time counts for what it did before.
    void set(const Command* command) {
        if (command != command_) change(command);
    }
    [[nodiscard]] const Command* command() const noexcept { return command_; }

private:
    void change(const Command* command);

    const Command* command_ = nullptr;
    std::optional<pinwheel::ActivityScope> scope_;
};

} // namespace kv
