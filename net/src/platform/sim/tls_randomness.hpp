#pragma once

namespace pinwheel::detail::sim {

/// From now on, OpenSSL gets its random bytes from the seed on a simulated thread, and as before on any other. Real
/// ones would steer a run, since the length of a signature or a ticket depends on them. Any thread, any number of
/// times.
void routeTlsRandomness();

} // namespace pinwheel::detail::sim
