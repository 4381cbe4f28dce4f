#pragma once

#include <pinwheel/core/mutex.hpp>
#include <pinwheel/shard/runtime.hpp>

namespace pinwheel::detail {

/// What the admin endpoint shows of a runtime, which this may outlive. It needs no shard to be running. For the fibers
/// of one reactor that is not among those shards.
class Inspector {
public:
    explicit Inspector(std::shared_ptr<RuntimeParts> parts);
    ~Inspector();

    [[nodiscard]] Utilization utilization() const;
    /// `toJson`, with what each shard is running now.
    [[nodiscard]] std::string statsJson(const Utilization& window) const;
    [[nodiscard]] std::string prometheusText() const;
    /// Asks every shard, which wakes it. One that does not answer soon is shown as stuck. Waits.
    [[nodiscard]] std::string fibersJson();

private:
    struct Question;

    std::shared_ptr<RuntimeParts> parts_;
    std::vector<Question> questions_; ///< For each shard. A stuck one is never sent a second.
    Mutex asking_;
};

} // namespace pinwheel::detail
