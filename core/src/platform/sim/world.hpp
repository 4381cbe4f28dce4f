#pragma once

#include "platform/sim/disk/disk.hpp"
#include "platform/sim/kernel/descriptors.hpp"
#include "platform/sim/kernel/kernel.hpp"

#include <deque>
#include <functional>
#include <string>

namespace pinwheel::detail::sim {

/// A simulated machine.
struct Host : NonCopyable {
    Host(std::string itsName, std::size_t itsNumber, Kernel& kernel, const DiskConditions& conditions)
        : name{std::move(itsName)}, number{itsNumber}, disk{kernel, conditions} {}

    const std::string name;
    const std::size_t number;
    Disk disk;
    bool hasPower = true;
    std::shared_ptr<Process> process; ///< The latest.
};

/// What the layers above add to a World.
class WorldExtension {
public:
    /// Points a new thread at their platforms.
    virtual void attachThisThread() noexcept = 0;
    /// Before the host's descriptors are closed.
    virtual void powerWasLost(Host& host) = 0;

protected:
    ~WorldExtension() = default;
};

struct WorldOptions {
    std::uint64_t seed;
    std::uint64_t maxSteps;
    bool logsEvents;
    unsigned cpus;
    Duration maxDiskDelay;
};

/// The hosts of one run, from its start to its end. Each call needs the kernel's mutex.
///
/// A stack cannot be freed without being unwound. So a process that is killed is first cut off from the disk and the
/// network, and is then stopped as a Runtime would be. A run ends by killing every process, and the first host's comes
/// last, since the other hosts may refer to its stack.
class World final : KernelOwner, NonCopyable {
public:
    World(const WorldOptions& options, WorldExtension& extension);

    Kernel kernel;
    DiskConditions diskConditions;
    const std::vector<unsigned> cpus; ///< Each host's.

    // Hosts. The run lasts as long as the first one's process.

    /// Boots it, too.
    Host& addHost(std::string name, std::function<void()> main);
    [[nodiscard]] std::deque<Host>& hosts() noexcept { return hosts_; }
    /// Gives the host power, and a new process that runs `main`. The last one must have ended. Throws
    /// `std::system_error` if no thread will start.
    void boot(Host& host, std::function<void()> main);
    /// Starts a further thread. An exception that ends it fails the run.
    void startThread(const std::shared_ptr<Process>& process, std::move_only_function<void()> function,
                     std::shared_ptr<EndNotice> ended);
    void cutPower(Host& host);
    void sendSignal(Host& host, int number);

    // Descriptors.

    [[nodiscard]] DescriptorTable& descriptors() noexcept { return descriptors_; }
    /// As `DescriptorTable::find`, but a real descriptor fails the run.
    [[nodiscard]] std::shared_ptr<Description> findDescription(int fd);

    // The end.

    /// Keeps the first failure, and begins the end.
    void fail(std::string what);
    /// Keeps the first failure, and lets the run go on until it ends by itself.
    void noteFailure(std::string what);
    /// Adds to the failure that some threads will never end.
    void noteAbandonment();

    [[nodiscard]] const std::string& failure() const noexcept { return failure_; }
    /// Up to the failure, or the start of the end.
    [[nodiscard]] Duration elapsed() const noexcept { return elapsed_.value_or(kernel.timeline.elapsed()); }

private:
    enum class Stage : std::uint8_t { Running, EndingOtherHosts, EndingFirstHost };

    void attachThisThread(Process& process) noexcept override;
    void detachThisThread() noexcept override;
    void processEnded() override;
    [[nodiscard]] Verdict resolve(Impasse impasse) override;
    void foreignThreadFound(const std::string& creator) override;

    void runMain(Host& host, std::function<void()> main) noexcept;
    /// Without the mutex. Fails the run if `function` throws, unless the process has been killed.
    void runUsersCode(std::move_only_function<void()> function) noexcept;
    void kill(Process& process);
    void beginEnd();
    void endFirstHost();

    WorldExtension& extension_;
    const std::uint64_t maxSteps_;
    std::deque<Host> hosts_;
    DescriptorTable descriptors_;
    int lastProcessId_ = 1000;
    unsigned usersThreadCount_ = 0;
    Stage stage_ = Stage::Running;
    std::string failure_;
    std::optional<Duration> elapsed_;
};

/// Null on a thread that is in no simulation.
extern thread_local constinit World* thisWorld;

/// A KernelEntry that takes a step, as each call that stands for a system call or a reading of the clock does.
class SystemCall : public KernelEntry {
public:
    SystemCall() { kernel.step(thread); }

    World& world = *thisWorld;
};

} // namespace pinwheel::detail::sim
