#pragma once

#include "../pipeline.hpp"

#include <cstdint>
#include <string>

namespace kv {

/// What commands know of a connection. The client's fiber only.
struct Client {
    Pipeline pipeline;
    std::int64_t id = 0;
    std::string name = {};
    bool closing = false; ///< Once set, no more of the client's commands are run.

    [[nodiscard]] Reply reply() noexcept { return pipeline.reply(); }
};

} // namespace kv
