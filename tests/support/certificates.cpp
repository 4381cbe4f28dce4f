#include "certificates.hpp"

#include <cstdlib>
#include <stdexcept>

namespace pinwheel::test {

Certificate::Certificate() {
    std::string pattern = std::filesystem::temp_directory_path() / "pinwheel-XXXXXX";
    directory_ = mkdtemp(pattern.data());
    const std::string command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
                                "-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -out '" +
                                file() + "' -keyout '" + keyFile() + "' 2>/dev/null";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): tests call this before they start threads
    if (std::system(command.c_str()) != 0) throw std::runtime_error{"this failed: " + command};
}

} // namespace pinwheel::test
