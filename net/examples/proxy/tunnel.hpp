#pragma once

#include <pinwheel/net/any_stream.hpp>

namespace proxy {

/// Copies bytes both ways, and passes a half-close on. Returns when both directions have ended, when either has failed,
/// or when neither has had a byte for `timeout`. Waits.
void tunnel(pinwheel::AnyStream client, pinwheel::AnyStream upstream, pinwheel::Duration timeout);

} // namespace proxy
