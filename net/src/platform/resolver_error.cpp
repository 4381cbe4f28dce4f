#include "platform/resolver_error.hpp"

#include <netdb.h>

#include <string>

namespace pinwheel::detail {
namespace {

class ResolverCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "getaddrinfo"; }
    [[nodiscard]] std::string message(int code) const override { return gai_strerror(code); }
};

} // namespace

std::error_code resolverError(int code) {
    // A look-up may outlast `main`, so the category is never destroyed.
    static const auto* const category = new ResolverCategory;
    return {code, *category};
}

} // namespace pinwheel::detail
