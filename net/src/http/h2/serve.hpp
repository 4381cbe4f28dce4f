#pragma once

#include "http/parking.hpp"
#include "http/service.hpp"

namespace pinwheel::detail {

/// Serves a new connection that has chosen HTTP/2, and from which `unread` has been read so far. Returns when the
/// connection has ended, or has parked. Waits.
[[nodiscard]] Parking serveHttp2(HttpService& service, Transport transport, std::string_view unread);
/// Goes on where a parked one left off.
[[nodiscard]] Parking serveHttp2(HttpService& service, ParkedHttp& parked);

} // namespace pinwheel::detail
