// The parts of `staticFiles` that need no file and no socket.

#include <support/support.hpp>

#include <http/dates.hpp>
#include <http/static/byte_ranges.hpp>
#include <http/static/conditions.hpp>
#include <http/static/content_types.hpp>
#include <http/static/paths.hpp>

namespace pinwheel::test {
namespace {

std::string describeRanges(std::string_view header, std::uint64_t size = 100) {
    const detail::RangeSelection selection = detail::selectRanges(header, size);
    if (selection.kind == detail::RangeSelection::Kind::Whole) return "whole";
    if (selection.kind == detail::RangeSelection::Kind::Unsatisfiable) return "416";
    std::string text;
    for (const detail::ByteRange part : selection.parts) {
        text += "[" + std::to_string(part.offset) + " " + std::to_string(part.last()) + "]";
    }
    return text;
}

TEST(ByteRanges, AreCutToTheFile) {
    EXPECT_EQ(describeRanges("bytes=0-0"), "[0 0]");
    EXPECT_EQ(describeRanges("BYTES=90-"), "[90 99]");
    EXPECT_EQ(describeRanges("bytes=90-9223372036854775807"), "[90 99]");
    EXPECT_EQ(describeRanges("bytes=-10"), "[90 99]");
    EXPECT_EQ(describeRanges("bytes=-1000"), "[0 99]");
    EXPECT_EQ(describeRanges("bytes=50-59,\t,100-,0-9,"), "[50 59][0 9]");
    EXPECT_EQ(describeRanges("bytes=5000000000-", 5'000'000'002), "[5000000000 5000000001]");
}

TEST(ByteRanges, ThatAreMalformedOrOutsideAreUnsatisfiable) {
    for (const char* list : {"100-", "-0", "5-4", "-", "5", ",", "a-b", "+1-2", "1-+2", "--1", "1-2-3", "0-1,x",
                             "1 1-20", "0-9223372036854775808", "18446744073709551616-", "0-,0-,x"}) {
        EXPECT_EQ(describeRanges(std::string{"bytes="} + list), "416") << list;
    }
    EXPECT_EQ(describeRanges("bytes=1-", 0), "416");
}

TEST(ByteRanges, OfAnotherUnitOrOfAnEmptyFileAreIgnored) {
    for (const char* header : {"", "bytes", "bytes=", "lines=0-1"})
        EXPECT_EQ(describeRanges(header), "whole") << header;
    EXPECT_EQ(describeRanges("bytes=0-", 0), "whole");
    EXPECT_EQ(describeRanges("bytes=-1", 0), "whole");
}

TEST(ByteRanges, ThatAskTooMuchGetTheWholeFile) {
    EXPECT_EQ(describeRanges("bytes=0-,0-0"), "whole");
    std::string header = "bytes=";
    for (std::size_t i = 0; i < detail::mostByteRanges; ++i) header += "1-1,";
    EXPECT_EQ(detail::selectRanges(header, 100).parts.size(), detail::mostByteRanges);
    EXPECT_EQ(describeRanges(header + "1-1"), "whole");
}

constexpr std::chrono::sys_seconds dateOfRfc = std::chrono::sys_days{1994y / 11 / 6} + 8h + 49min + 37s;
constexpr std::chrono::sys_seconds dayOfRequest = std::chrono::sys_days{2026y / 1 / 1};

TEST(HttpDates, HaveThreeForms) {
    EXPECT_EQ(detail::formatHttpDate(dateOfRfc), "Sun, 06 Nov 1994 08:49:37 GMT");
    EXPECT_EQ(detail::formatHttpDate(std::chrono::sys_seconds{-1s}), "Wed, 31 Dec 1969 23:59:59 GMT");
    for (const char* text : {"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT",
                             "Sun Nov  6 08:49:37 1994", "Sun Nov 06 08:49:37 1994"}) {
        EXPECT_TRUE(detail::parseHttpDate(text, dayOfRequest) == dateOfRfc) << text;
    }
}

TEST(HttpDates, WithTwoDigitsAreAtMostFiftyYearsAhead) {
    const auto restated = [](const char* text) {
        return detail::formatHttpDate(detail::parseHttpDate(text, dayOfRequest).value());
    };
    EXPECT_EQ(restated("Wednesday, 01-Jan-76 00:00:00 GMT"), "Wed, 01 Jan 2076 00:00:00 GMT");
    EXPECT_EQ(restated("Saturday, 01-Jan-77 00:00:00 GMT"), "Sat, 01 Jan 1977 00:00:00 GMT");
}

TEST(HttpDates, MustBeWholeAndReal) {
    for (const char* text :
         {"", "Sun, 06 Nov 1994 08:49:37", "Sun, 06 Nov 1994 08:49:37 GMT; length=5", "Sun, 6 Nov 1994 08:49:37 GMT",
          "Sun, 06 nov 1994 08:49:37 GMT", "Tue, 29 Feb 1994 08:49:37 GMT", "Sun, 06 Nov 1994 24:00:00 GMT",
          "Sun, 06 Nov 1994 08:-9:37 GMT", "Sun Nov  6 08:49:37 94"}) {
        EXPECT_FALSE(detail::parseHttpDate(text, dayOfRequest)) << text;
    }
}

struct Conditions : testing::Test {
    [[nodiscard]] int statusFor(const std::vector<HttpField>& headers) const {
        const detail::Precondition outcome = detail::evaluatePreconditions(headers, file, dayOfRequest);
        if (outcome == detail::Precondition::Failed) return 412;
        return outcome == detail::Precondition::NotModified ? 304 : 200;
    }
    [[nodiscard]] bool allowsRange(const std::vector<HttpField>& headers) const {
        return detail::ifRangeHolds(headers, file, dayOfRequest);
    }

    static constexpr std::string_view tag = R"("v1")";
    static constexpr std::string_view weakTag = R"(W/"v1")";
    static constexpr std::string_view otherTag = R"("v2")";
    static constexpr std::string_view earlier = "Sun, 06 Nov 1994 08:49:36 GMT";
    static constexpr std::string_view same = "Sun, 06 Nov 1994 08:49:37 GMT";
    static constexpr std::string_view later = "Sun, 06 Nov 1994 08:49:38 GMT";
    const detail::Validators file{std::string{tag}, dateOfRfc};
};

TEST_F(Conditions, TagsAreComparedWeaklyOnlyForIfNoneMatch) {
    EXPECT_EQ(statusFor({{"If-None-Match", weakTag}}), 304);
    EXPECT_EQ(statusFor({{"If-Match", weakTag}}), 412);
    EXPECT_EQ(statusFor({{"If-Match", tag}}), 200);
    EXPECT_FALSE(allowsRange({{"If-Range", weakTag}}));
    EXPECT_TRUE(allowsRange({{"If-Range", tag}}));
}

TEST_F(Conditions, TagsComeInLists) {
    EXPECT_EQ(statusFor({{"if-none-match", R"("a,b" ,, junk, "v1")"}}), 304);
    EXPECT_EQ(statusFor({{"If-None-Match", otherTag}, {"If-None-Match", tag}}), 304);
    EXPECT_EQ(statusFor({{"If-None-Match", "*"}}), 304);
    for (const char* list : {"", "v1", R"("v1)", R"("v1"x)", R"("a,"v1")", R"("a", *)"}) {
        EXPECT_EQ(statusFor({{"If-None-Match", list}}), 200) << list;
        EXPECT_EQ(statusFor({{"If-Match", list}}), 412) << list;
    }
}

TEST_F(Conditions, DatesCountOnlyIfTheyAreWellFormed) {
    EXPECT_EQ(statusFor({{"If-Modified-Since", same}}), 304);
    EXPECT_EQ(statusFor({{"If-Modified-Since", earlier}}), 200);
    EXPECT_EQ(statusFor({{"If-Modified-Since", later}}), 200);
    EXPECT_EQ(statusFor({{"If-Modified-Since", same}, {"If-Modified-Since", same}}), 200);
    EXPECT_EQ(statusFor({{"If-Unmodified-Since", earlier}}), 412);
    EXPECT_EQ(statusFor({{"If-Unmodified-Since", same}}), 200);
    EXPECT_EQ(statusFor({{"If-Unmodified-Since", "yesterday"}}), 200);
    EXPECT_TRUE(allowsRange({{"If-Range", same}}));
    EXPECT_FALSE(allowsRange({{"If-Range", later}}));
    EXPECT_FALSE(allowsRange({{"If-Range", same}, {"If-Range", same}}));
}

TEST_F(Conditions, TagsWinOverDatesAndAFailureOverAll) {
    EXPECT_EQ(statusFor({{"If-None-Match", otherTag}, {"If-Modified-Since", same}}), 200);
    EXPECT_EQ(statusFor({{"If-None-Match", tag}, {"If-Modified-Since", earlier}}), 304);
    EXPECT_EQ(statusFor({{"If-Match", tag}, {"If-Unmodified-Since", earlier}}), 200);
    EXPECT_EQ(statusFor({{"If-None-Match", tag}, {"If-Match", otherTag}}), 412);
}

TEST(ContentTypes, GoByTheLastExtensionOfTheLastName) {
    const detail::ContentTypes types{{{"GMI", "text/gemini"}, {"txt", "text/plain"}}, "unknown/type"};
    EXPECT_EQ(types.of("a/b.tar.PnG"), "image/png");
    EXPECT_EQ(types.of("page.gmi"), "text/gemini");
    EXPECT_EQ(types.of("notes.txt"), "text/plain");
    for (const char* path : {"png", "a.png/b", "a.", "a.xyz"}) EXPECT_EQ(types.of(path), "unknown/type") << path;
}

TEST(FolderRedirects, NeverNameAHostOrSplitAHeader) {
    EXPECT_EQ(detail::locationWithSlash("/a/b%20c?d=/e"), "/a/b%20c/?d=/e");
    EXPECT_EQ(detail::locationWithSlash("///host/a"), "/host/a/");
    EXPECT_EQ(detail::locationWithSlash("/\\host"), "/%5Chost/");
    EXPECT_EQ(detail::locationWithSlash("http://host//other?a"), "/other/?a");
    EXPECT_EQ(detail::locationWithSlash("/a?b=http://c/d"), "/a/?b=http://c/d");
    EXPECT_EQ(detail::locationWithSlash("/\t/a\r\n\xFF"), "/%09/a%0D%0A%FF/");
}

} // namespace
} // namespace pinwheel::test
