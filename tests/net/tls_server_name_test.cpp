#ifdef PINWHEEL_TLS

#include "tls_visit_fixture.hpp"

namespace pinwheel::test {
namespace {

struct TlsServerNames : TlsVisits {};
INSTANTIATE_TEST_SUITE_P(, TlsServerNames, testing::Values(TLS1_2_VERSION, TLS1_3_VERSION), nameOfTlsVersion);

TEST_P(TlsServerNames, ChooseTheCertificate) {
    const Issued wild = issueServer("wild", "wild", {"*.Shop.test", "main.test"});
    const Issued exact = issueServer("exact", "unused.test", {"PAY.shop.test", "second.test"});
    const Issued plain = issueServer("plain", "plain.test", {});
    const TlsContext server =
        TlsContext::serverWith({.certificates = {mainSite.files, wild.files, exact.files, plain.files}});
    const TlsContext client = clientWith(nullptr, false);
    const auto presentedTo = [&](const std::string& name) { return visit(server, client, name).presented; };

    EXPECT_EQ(presentedTo("www.SHOP.test"), "wild");
    EXPECT_EQ(presentedTo("pay.shop.test"), "unused.test");
    EXPECT_EQ(presentedTo("second.test"), "unused.test");
    EXPECT_EQ(presentedTo("plain.test"), "plain.test");
    for (const char* name : {"main.test", "shop.test", "a.b.shop.test", "unused.test", "test", "127.0.0.1"}) {
        EXPECT_EQ(presentedTo(name), "main 1") << name;
    }
}

TEST_P(TlsServerNames, TheDefaultIsNotPresentedForItsTypeOfKey) {
    const Issued edwards =
        issuer.issue("ed", {.commonName = "ed", .dnsNames = {"ed.test"}, .signer = &serverCa, .hasEd25519Key = true});
    const TlsContext client = clientWith(nullptr);
    EXPECT_EQ(
        visit(TlsContext::serverWith({.certificates = {mainSite.files, edwards.files}}), client, "ed.test").presented,
        "ed");
    EXPECT_EQ(visit(TlsContext::serverWith({.certificates = {edwards.files, mainSite.files}}), client).presented,
              "main 1");
}

TEST_P(TlsServerNames, AChosenCertificateComesWithItsChain) {
    const Issued middle = issuer.issue("mid", {.commonName = "middle", .signer = &serverCa, .isAuthority = true});
    const Issued leaf = issuer.issue("leaf", {.commonName = "leaf", .dnsNames = {"leaf.test"}, .signer = &middle});
    const TlsContext server = TlsContext::serverWith({.certificates = {mainSite.files, leaf.files}});
    EXPECT_EQ(visit(server, clientWith(nullptr), "leaf.test").presented, "leaf");
}

TEST_P(TlsServerNames, AreKnownToAServerWithOneCertificate) {
    const TlsContext server = TlsContext::server(mainSite.files.certificateFile, mainSite.files.keyFile);
    const TlsContext client = clientWith(nullptr, false);
    const TlsVisit first = visit(server, client, "MAIN.test");
    EXPECT_EQ(first.serverName, "main.test");
    const TlsVisit second = visit(server, client, "MAIN.test", first.ticket);
    EXPECT_TRUE(second.resumed);
    EXPECT_EQ(second.serverName, "main.test");
    EXPECT_EQ(visit(server, client, "127.0.0.1").serverName, "");
}

TEST_P(TlsServerNames, HoldWhenTheClientMustSayHelloAgain) {
    const TlsContext server = TlsContext::serverWith(guarded);
    SSL_CTX_set1_groups_list(server.native(), "P-256"); // the client's first key share is for another group
    const TlsVisit seen = visit(server, clientWith(&alice), "other.test");
    EXPECT_EQ(seen.presented, "other 1");
    EXPECT_TRUE(seen.client);
}

TEST_P(TlsServerNames, LeaveTheUsersCallbacksAlone) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    std::vector<std::string> calls;
    static constexpr auto note = [](void* list, const char* call) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(call);
        return 1;
    };
    int (*const onName)(SSL*, int*, void*) = [](SSL*, int*, void* list) {
        note(list, "name");
        return SSL_TLSEXT_ERR_OK;
    };
    SSL_CTX_set_client_hello_cb(server.native(), [](SSL*, int*, void* list) { return note(list, "hello"); }, &calls);
    SSL_CTX_set_tlsext_servername_callback(server.native(), onName);
    SSL_CTX_set_tlsext_servername_arg(server.native(), &calls);
    SSL_CTX_set_cert_cb(server.native(), [](SSL*, void* list) { return note(list, "certificate"); }, &calls);

    issueServer("other", "other 2", {"other.test"});
    server.reload();
    EXPECT_EQ(visit(server, clientWith(nullptr), "other.test").presented, "other 2");
    EXPECT_THAT(calls, ElementsAre("hello", "name", "certificate"));
}

TEST_P(TlsServerNames, AUsersOwnChoiceOfContextWins) {
    const TlsContext server = TlsContext::server(mainSite.files.certificateFile, mainSite.files.keyFile);
    const TlsContext other = TlsContext::server(otherSite.files.certificateFile, otherSite.files.keyFile);
    int (*const chooseOther)(SSL*, int*, void*) = [](SSL* ssl, int*, void* context) {
        SSL_set_SSL_CTX(ssl, static_cast<SSL_CTX*>(context));
        return SSL_TLSEXT_ERR_OK;
    };
    SSL_CTX_set_tlsext_servername_callback(server.native(), chooseOther);
    SSL_CTX_set_tlsext_servername_arg(server.native(), other.native());
    EXPECT_EQ(visit(server, clientWith(nullptr), "other.test").presented, "other 1");
    issueServer("main", "main 2", {"main.test"});
    server.reload();
    EXPECT_EQ(visit(server, clientWith(nullptr), "other.test").presented, "other 1");
}

TEST_P(TlsServerNames, AFurtherCertificateThatIsOfNoUseSaysWhy) {
    const auto refusal = [&](const TlsContext::CertificateFiles& files) {
        return messageOf([&] { return TlsContext::serverWith({.certificates = {mainSite.files, files}}); });
    };
    EXPECT_THAT(refusal(issueServer("nameless", "", {}).files), HasSubstr("nameless.pem: it has no DNS name"));
    EXPECT_THAT(refusal({otherSite.files.certificateFile, mainSite.files.keyFile}), HasSubstr("mismatch"));
}

} // namespace
} // namespace pinwheel::test

#endif
