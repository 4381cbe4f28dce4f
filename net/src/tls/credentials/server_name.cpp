#include "tls/credentials/server_name.hpp"

#include "tls/identity.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

std::string normalizedName(std::string_view name) {
    if (name.ends_with('.')) name.remove_suffix(1);
    return lowered(name);
}

std::vector<std::string> serverNamesOf(const X509* certificate) {
    constexpr std::string_view kind = "DNS:";
    const TlsContext::Identity identity = identityOf(certificate);
    std::vector<std::string> names;
    for (const std::string_view name : identity.alternativeNames) {
        if (name.starts_with(kind)) names.push_back(normalizedName(name.substr(kind.size())));
    }
    if (names.empty() && !identity.commonName.empty()) names.push_back(normalizedName(identity.commonName));
    return names;
}

void ServerNameIndex::add(const std::vector<std::string>& names, std::size_t position) {
    for (const std::string& name : names) positions_.try_emplace(name, position);
}

std::size_t ServerNameIndex::find(const std::string& name) const {
    const auto exact = positions_.find(name);
    if (exact != positions_.end()) return exact->second;

    const std::size_t firstDot = name.find('.');
    if (firstDot == 0 || firstDot == std::string::npos) return 0;
    std::string pattern = "*";
    pattern.append(name, firstDot);
    const auto wildcard = positions_.find(pattern);
    return wildcard != positions_.end() ? wildcard->second : 0;
}

} // namespace pinwheel::detail
