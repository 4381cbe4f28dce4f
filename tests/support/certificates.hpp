#pragma once

#include <filesystem>
#include <string>

namespace pinwheel::test {

/// A self-signed certificate for localhost, 127.0.0.1 and ::1, in files that last as long as this does.
class Certificate {
public:
    Certificate();
    ~Certificate() { std::filesystem::remove_all(directory_); }
    [[nodiscard]] std::string file() const { return directory_ / "certificate.pem"; }
    [[nodiscard]] std::string keyFile() const { return directory_ / "key.pem"; }

    /// Runs the `openssl` program beside the two files, to write a third. Gives that one's path.
    [[nodiscard]] std::string derive(const std::string& name, const std::string& arguments) const;

private:
    std::filesystem::path directory_;
};

} // namespace pinwheel::test
