#pragma once

#include <pinwheel/core/detail/activity/activity_id.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>

#include <string_view>

namespace pinwheel {

/// A busy ratio does not say what a shard is busy with. This names what the calling fiber does until the scope ends,
/// and the shard's stats report that time under the name.
///
/// Scopes nest, and the innermost counts. The fibers and tasks that are started inside inherit the name, and so do
/// calls and posts to other shards. A tick, an alarm or a post may open a scope too, and must end it before it returns.
/// Never waits; any thread, though it does nothing on one without a reactor.
///
///     const ActivityScope scope{"indexing"};
///     for (Document& document : documents) index.add(document);
class [[nodiscard]] ActivityScope : detail::NonCopyable {
public:
    /// The name of an activity, looked up once. It makes a scope cheap enough for each step of a hot loop.
    ///
    /// A process has room for 499 such names, of up to 200 bytes each. A longer name is cut, and any further name
    /// counts as "other". A plain value: no call waits, and any thread may use it.
    class Name {
    public:
        /// Copies the text. One text is one activity in the process.
        explicit Name(std::string_view text) noexcept
            : id_{detail::internActivity(detail::ActivityKind::Scope, text)} {}

    private:
        friend class ActivityScope;

        detail::ActivityId id_;
    };

    /// Begins the activity.
    explicit ActivityScope(Name name) noexcept;
    /// As `ActivityScope{Name{name}}`.
    explicit ActivityScope(std::string_view name) noexcept : ActivityScope{Name{name}} {}
    /// Goes back to the activity from before.
    ~ActivityScope();

private:
    detail::ActivityId outer_{};
};

} // namespace pinwheel
