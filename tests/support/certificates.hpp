#pragma once

#include <filesystem>
#include <string>

namespace pinwheel::test {

/// A self-signed certificate for localhost and 127.0.0.1, in files that last as long as this does.
class Certificate {
public:
    Certificate();
    ~Certificate() { std::filesystem::remove_all(directory_); }
    [[nodiscard]] std::string file() const { return directory_ / "certificate.pem"; }
    [[nodiscard]] std::string keyFile() const { return directory_ / "key.pem"; }

private:
    std::filesystem::path directory_;
};

} // namespace pinwheel::test
