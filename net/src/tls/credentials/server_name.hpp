#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pinwheel::detail {

/// In lower case, and without a last dot.
[[nodiscard]] std::string normalizedName(std::string_view name);

/// The names that a client would accept `certificate` for, normalized: its DNS names, or else its common name.
[[nodiscard]] std::vector<std::string> serverNamesOf(const X509* certificate);

/// Finds which of a server's certificates is for a name. Certificates go by their positions in the server's list.
class ServerNameIndex {
public:
    /// A name that an earlier certificate has stays with that one.
    void add(const std::vector<std::string>& names, std::size_t position);

    /// For a normalized name. The name itself beats a wildcard, which stands for one label. Gives 0 if neither is
    /// there.
    [[nodiscard]] std::size_t find(const std::string& name) const;

private:
    std::unordered_map<std::string, std::size_t> positions_;
};

} // namespace pinwheel::detail
