#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <boost/intrusive/list.hpp>

namespace pinwheel::detail {

/// The base of what can be in a `List`. An element leaves its list when it is destroyed.
using Link = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// A list that neither allocates nor owns.
template <typename T>
using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

} // namespace pinwheel::detail
