#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Gives a file's content type by its extension, in any letter case.
class ContentTypes {
public:
    /// `added` wins over the built-in types. Throws `std::invalid_argument` for an extension that no name can have, and
    /// for a type that cannot be a header's value.
    ContentTypes(const std::map<std::string, std::string>& added, std::string fallback);

    /// The view lasts as long as this object.
    [[nodiscard]] std::string_view of(std::string_view path) const;

private:
    std::map<std::string, std::string, std::less<>> byExtension_; ///< The keys are in small letters.
    std::string fallback_;
};

} // namespace pinwheel::detail
