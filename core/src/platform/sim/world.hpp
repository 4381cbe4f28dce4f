#pragma once

#include "platform/sim/disk/disk.hpp"
#include "platform/sim/kernel/descriptors.hpp"
#include "platform/sim/kernel/kernel.hpp"

#include <deque>
#include <functional>
#include <string>

namespace pinwheel::detail::sim {

// The user's functions are boxed, since to copy or move one would run the user's code inside the kernel.
using HostMain = std::shared_ptr<const std::function<void()>>;
using ThreadMain = std::shared_ptr<std::move_only_function<void()>>;

/// A simulated machine.
struct Host : NonCopyable {
    Host(std::string itsName, std::size_t itsNumber, HostMain itsMain, Kernel& kernel, const DiskConditions& conditions)
        : name{std::move(itsName)}, number{itsNumber}, main{std::move(itsMain)}, disk{kernel, conditions} {}

    const std::string name;
    const std::size_t number;
    const HostMain main;
    Disk disk;
    bool hasPower = true;
    bool bootsWhenUnwound = false;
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

    /// Boots it, too. Throws `std::system_error` if no thread will start.
    Host& addHost(std::string name, HostMain main);
    [[nodiscard]] std::deque<Host>& hosts() noexcept { return hosts_; }
    /// Cuts the power if its process is running, and boots it once that has ended.
    void restart(Host& host);
    /// Starts a further thread, which gives `ended`. An exception that ends `function` fails the run.
    void startThread(const std::shared_ptr<Process>& process, ThreadMain function, std::shared_ptr<EndNotice> ended);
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

    /// How far a run has come.
    struct Progress {
        Duration elapsed;
        std::uint64_t steps;
        std::uint64_t fingerprint;
    };

    [[nodiscard]] const std::string& failure() const noexcept { return failure_; }
    /// Up to the failure, or the start of the end.
    [[nodiscard]] Progress progress() const noexcept;

private:
    enum class Stage : std::uint8_t { Running, EndingOtherHosts, EndingFirstHost };

    void attachThisThread(Process& process) noexcept override;
    void detachThisThread() noexcept override;
    void processEnded(Process& process) override;
    void lastStepTaken() override;
    void stuckThreadReturned() override { beginEnd(); }
    [[nodiscard]] Verdict resolve(Impasse impasse) override;
    void foreignThreadFound(const ForeignThread& found) override;

    /// Gives the host power, and a new process. Throws `std::system_error`.
    void boot(Host& host);
    void runMain(Host& host) noexcept;
    /// Without the mutex. Fails the run if `function` throws, unless the process has been killed.
    void runUsersCode(std::move_only_function<void()> function) noexcept;
    void kill(Process& process);
    void beginEnd();
    void endFirstHostIfAlone();
    void endFirstHost();
    /// Adds to the failure, or is the failure if there is none.
    void addToFailure(const std::string& what);

    WorldExtension& extension_;
    const std::uint64_t maxSteps_;
    std::deque<Host> hosts_;
    DescriptorTable descriptors_;
    int lastProcessId_ = 5'000'000; ///< Above any real one, since a Runtime may outlive its process.
    unsigned usersThreadCount_ = 0;
    Stage stage_ = Stage::Running;
    std::string failure_;
    std::optional<Progress> finalProgress_;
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
