#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

TEST(Address, ReadsWhatPeopleType) {
    for (const auto& [typed, clean] :
         std::initializer_list<std::pair<const char*, const char*>>{{"127.0.0.1:80", "127.0.0.1:80"},
                                                                    {" 127.0.0.1 : 80\r\n", "127.0.0.1:80"},
                                                                    {":65535", "0.0.0.0:65535"},
                                                                    {"[::1]:80", "[::1]:80"},
                                                                    {"[FE80::1%1]:0", "[fe80::1%1]:0"},
                                                                    {"UNIX:/tmp/a b", "unix:/tmp/a b"},
                                                                    {"unix:@name", "unix:@name"}}) {
        EXPECT_EQ(Address::parse(typed).value().toString(), clean);
        EXPECT_EQ(Address::parse(typed), Address::parse(clean));
    }
}

TEST(Address, RefusesTheRest) {
    for (const char* text : {"", "80", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1", "1.2.3:80",
                             "::1:80", "[::1]", "[::1%nothing]:1", "[]:1", "[:1", "name:80", "unix:"}) {
        EXPECT_EQ(errorOf(Address::parse(text)), Error::InvalidAddress) << text;
    }
    EXPECT_EQ(errorOf(Address::parse(std::string_view{"1.2.3.4\0x:1", 11})), std::errc::invalid_argument);
    EXPECT_EQ(errorOf(Address::parse("unix:/" + std::string(200, 'a'))), std::errc::filename_too_long);
}

TEST(Address, OneTooShortForAPathHasNone) {
    const sockaddr native{AF_UNIX, {}};
    EXPECT_EQ(Address(&native, sizeof native.sa_family).toString(), "unix:");
    EXPECT_NO_THROW((void)Address(&native, 1).toString());
}

} // namespace
} // namespace pinwheel::test
