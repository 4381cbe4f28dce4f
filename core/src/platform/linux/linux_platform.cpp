#include "platform/linux/linux_platform.hpp"

#include <type_traits>

namespace pinwheel::detail {
namespace {

static_assert(std::is_trivially_destructible_v<LinuxPlatform>, "static objects use the platform during an exit");
constinit LinuxPlatform linuxPlatform;

} // namespace

thread_local constinit Platform* thisPlatform = &linuxPlatform;

} // namespace pinwheel::detail
