#pragma once

#include "io/files/queue/disk_users.hpp"
#include "platform/sim/kernel/end_notice.hpp"
#include "sched/group_table.hpp"

#include <functional>
#include <map>
#include <string>

namespace pinwheel::detail::sim {

struct Host;

/// One life of a host's program, from its start until its last thread has ended.
struct Process : NonCopyable {
    Process(Host& itsHost, std::string itsName, int itsId) : host{itsHost}, name{std::move(itsName)}, id{itsId} {}

    Host& host;
    const std::string name; ///< The host's.
    const int id;

    std::size_t threadCount = 0;
    /// The rest of the world sees it as gone. Its threads run on, only to unwind their stacks.
    bool isKilled = false;
    /// None of its threads runs, as after SIGSTOP.
    bool isPaused = false;
    std::map<int, std::function<void(int)>> signalHandlers;
    EndNotice ended;

    // What the library keeps once for each process.
    GroupTable groups{GroupTable::Numbering::AtFirstUse};
    DiskUsers diskUsers;
};

} // namespace pinwheel::detail::sim
