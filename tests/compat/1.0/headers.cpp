// Every public header, and then names that a user has chosen. If one of these headers declares such a name, its use
// below is ambiguous.

#include <pinwheel/core.hpp>
#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/channel.hpp>
#include <pinwheel/core/condition_variable.hpp>
#include <pinwheel/core/config.hpp>
#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/event.hpp>
#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/fiber_local.hpp>
#include <pinwheel/core/file.hpp>
#include <pinwheel/core/future.hpp>
#include <pinwheel/core/idler.hpp>
#include <pinwheel/core/log.hpp>
#include <pinwheel/core/manual_clock.hpp>
#include <pinwheel/core/mutex.hpp>
#include <pinwheel/core/offload.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/core/reactor_handle.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/scope.hpp>
#include <pinwheel/core/semaphore.hpp>
#include <pinwheel/core/signals.hpp>
#include <pinwheel/core/source.hpp>
#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/task.hpp>
#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/core/timeout.hpp>
#include <pinwheel/core/timer.hpp>
#include <pinwheel/core/wait_any.hpp>
#include <pinwheel/net.hpp>
#include <pinwheel/net/address.hpp>
#include <pinwheel/net/admin_server.hpp>
#include <pinwheel/net/buffered_stream.hpp>
#include <pinwheel/net/http_request.hpp>
#include <pinwheel/net/http_response.hpp>
#include <pinwheel/net/http_router.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/net/resolve.hpp>
#include <pinwheel/net/socket_options.hpp>
#include <pinwheel/net/stream.hpp>
#include <pinwheel/net/tcp_listener.hpp>
#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/net/tls_context.hpp>
#include <pinwheel/net/tls_stream.hpp>
#include <pinwheel/net/udp_socket.hpp>
#include <pinwheel/shard.hpp>
#include <pinwheel/shard/foreign_ptr.hpp>
#include <pinwheel/shard/metrics.hpp>
#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/runtime.hpp>
#include <pinwheel/shard/shard_of.hpp>
#include <pinwheel/shard/sharded.hpp>
#include <pinwheel/shard/stalls.hpp>
#include <pinwheel/shard/submit.hpp>
#include <pinwheel/shard/this_shard.hpp>
#include <pinwheel/shard/topology.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;

struct HttpClient {};
struct WebSocket {};
struct Broadcast {};
struct FileReader {};

static_assert(std::is_empty_v<HttpClient>);
static_assert(std::is_empty_v<WebSocket>);
static_assert(std::is_empty_v<Broadcast>);
static_assert(std::is_empty_v<FileReader>);

std::string renameFile(const std::string& from, const std::string& to) { return from + " to " + to; }

TEST(Headers, LeaveTheUsersFunctionAlone) {
    const auto function = &renameFile; // compiles only if there is no overload
    EXPECT_TRUE(function("a", "b") == "a to b");
}
