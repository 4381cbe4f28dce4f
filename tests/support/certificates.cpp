#include "certificates.hpp"

#include <cstdlib>
#include <stdexcept>

namespace pinwheel::test {

Certificate::Certificate() {
    std::string pattern = std::filesystem::temp_directory_path() / "pinwheel-XXXXXX";
    directory_ = mkdtemp(pattern.data());
    (void)derive("certificate.pem", "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
                                    "-addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1 -keyout key.pem");
}

std::string Certificate::derive(const std::string& name, const std::string& arguments) const {
    const std::string command =
        "cd '" + directory_.string() + "' && openssl " + arguments + " -out " + name + " 2>/dev/null";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): tests call this before they start threads
    if (std::system(command.c_str()) != 0) throw std::runtime_error{"this failed: " + command};
    return directory_ / name;
}

} // namespace pinwheel::test
