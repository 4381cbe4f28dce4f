#pragma once

#include <pinwheel/core/detail/sched/wait_set.hpp>
#include <pinwheel/core/scheduling_group.hpp>

#include <concepts>
#include <cstdint>
#include <memory>

namespace pinwheel {

/// What a task asks for when its tick returns.
enum class Tick : std::uint8_t {
    WouldBlock, ///< Run me when one of my sources is ready.
    Yield,      ///< Run me again after the others.
    Final,      ///< Destroy me. So does an error or an exception, which goes to `Config::onUnhandledException`.
};

/// What a tick can give. Nothing, or success without a value, is `Tick::Final`.
template <typename T>
concept IntoTick =
    std::is_void_v<T> || std::same_as<T, Tick> || std::same_as<T, Result<void>> || std::same_as<T, Result<Tick>>;

/// A stackless unit of work, for when a stack each is too much. Tasks share the run queue with fibers.
///
/// A tick must not wait, so it uses the `try...` calls. After `Tick::WouldBlock` the task runs again if it used no
/// source in that tick, or if a source that it used was ready. Otherwise the task sleeps on exactly the sources that
/// said "would block". Spurious ticks are allowed. A stop destroys every task; a runnable task gets one more tick
/// first.
///
///     struct Printer {
///         Receiver<std::string> lines;
///
///         Result<Tick> tick() {
///             const std::optional<std::string> line = PINWHEEL_TRY(lines.tryReceive());
///             if (line) std::puts(line->c_str());
///             return Tick::WouldBlock;
///         }
///     };
template <typename T>
concept Task = std::move_constructible<T> && requires(T& task) {
    { task.tick() } -> IntoTick;
};

namespace detail {

template <typename F>
concept OneshotFunction = std::invocable<F&> && IntoTick<std::invoke_result_t<F&>>;

template <OneshotFunction F>
[[nodiscard]] Result<Tick> callAsTick(F&& function) {
    using Given = std::invoke_result_t<F&>;
    if constexpr (std::is_void_v<Given>) {
        function();
        return Tick::Final;
    } else if constexpr (std::same_as<Given, Result<void>>) {
        PINWHEEL_TRY(function());
        return Tick::Final;
    } else {
        return function();
    }
}

/// The scheduler's record of one task. Once started, it owns itself.
class TaskControl : public RunnableTask {
public:
    explicit TaskControl(const Label& label) noexcept : label_{label} {}
    virtual ~TaskControl() = default;

    static void start(std::unique_ptr<TaskControl> task, GroupId group);
    void run() noexcept final;

private:
    virtual Result<Tick> tick() = 0;

    const Label& label_;
    WaitSet waitSet_{this};
};

/// A task whose tick is `step`. Diagnostics show it as the type `Code`.
template <typename Code, OneshotFunction F>
[[nodiscard]] std::unique_ptr<TaskControl> makeTask(F step) {
    struct Concrete final : TaskControl {
        explicit Concrete(F&& given) : TaskControl{labelOf<WorkKind::Task, Code>}, function{std::move(given)} {}
        Result<Tick> tick() override { return callAsTick(function); }
        F function;
    };
    return std::make_unique<Concrete>(std::move(step));
}

template <Task T>
[[nodiscard]] std::unique_ptr<TaskControl> boxTask(T task) {
    return makeTask<T>([task = std::move(task)]() mutable { return task.tick(); });
}

template <OneshotFunction F>
[[nodiscard]] std::unique_ptr<TaskControl> boxOneshot(F function) {
    return makeTask<F>([function = std::move(function)]() mutable -> Result<Tick> {
        PINWHEEL_TRY(callAsTick(function));
        return Tick::Final;
    });
}

void scheduleHere(std::unique_ptr<TaskControl> task, GroupId group);

} // namespace detail

/// Gives `task` to this thread's reactor, which drops the task during a stop. The task belongs to `currentGroup()`.
/// Never waits; a reactor's thread only.
template <Task T>
void schedule(T task) {
    detail::scheduleHere(detail::boxTask(std::move(task)), detail::thisGroup);
}

/// As `schedule(task)`, in a SchedulingGroup.
template <detail::GroupArgument Group, Task T>
void schedule(Group group, T task) {
    detail::scheduleHere(detail::boxTask(std::move(task)), idOf(group));
}

/// Schedules a task that calls `function` once. Never waits; a reactor's thread only.
template <detail::OneshotFunction F>
void oneshot(F function) {
    detail::scheduleHere(detail::boxOneshot(std::move(function)), detail::thisGroup);
}

/// As `oneshot(function)`, in a SchedulingGroup.
template <detail::GroupArgument Group, detail::OneshotFunction F>
void oneshot(Group group, F function) {
    detail::scheduleHere(detail::boxOneshot(std::move(function)), idOf(group));
}

} // namespace pinwheel
