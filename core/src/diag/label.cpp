#include <pinwheel/core/detail/diag/label.hpp>

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <array>
#include <utility>

namespace pinwheel::detail {

ActivityId Label::intern() const noexcept {
    if (name != nullptr) return internActivity(ActivityKind::Library, name);
    return internActivity(ActivityKind::Type, type->name());
}

std::string Label::text() const { return name != nullptr ? name : boost::core::demangle(type->name()); }

std::string Label::describe() const {
    constexpr std::array kinds{"fiber", "task", "timer callback", "idler", "posted function"};
    return fmt::format("{} \"{}\"", kinds[std::to_underlying(kind)], text());
}

} // namespace pinwheel::detail
