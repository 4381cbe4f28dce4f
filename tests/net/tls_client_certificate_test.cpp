#ifdef PINWHEEL_TLS

#include "tls_visit_fixture.hpp"

// A program may have this name for a type of its own.
struct TlsIdentity {};

namespace pinwheel::test {
static_assert(std::is_same_v<TlsIdentity, ::TlsIdentity>);

namespace {

struct TlsClientCertificates : TlsVisits {
    [[nodiscard]] TlsContext::Identity identityOf(const IssueRequest& request) {
        const Issued own = issuer.issue("own", request);
        return visit(TlsContext::serverWith(guarded), clientWith(&own)).client.value();
    }

    Issued stranger = issuer.issue("stranger", {.commonName = "alice", .signer = &serverCa});
};
INSTANTIATE_TEST_SUITE_P(, TlsClientCertificates, testing::Values(TLS1_2_VERSION, TLS1_3_VERSION), nameOfTlsVersion);

TEST_P(TlsClientCertificates, AreRequiredUnderEveryName) {
    const TlsContext server = TlsContext::serverWith(guarded);
    const Issued expired = issuer.issue("expired", {.commonName = "alice", .signer = &clientCa, .days = -1});
    for (const char* name : {"main.test", "other.test"}) {
        const TlsVisit admitted = visit(server, clientWith(&alice), name);
        EXPECT_EQ(admitted.client.value().commonName, "alice");
        EXPECT_THAT(admitted.announced, ElementsAre("clients"));
        EXPECT_THAT(visit(server, clientWith(nullptr), name).error.message(), HasSubstr("did not return a cert"));
        EXPECT_THAT(visit(server, clientWith(&stranger), name).error.message(), HasSubstr("certificate"));
        EXPECT_THAT(visit(server, clientWith(&expired), name).error.message(), HasSubstr("expired"));
    }
}

TEST_P(TlsClientCertificates, AnOptionalOneMustStillBeGood) {
    guarded.clientCertificateOptional = true;
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsVisit anonymous = visit(server, clientWith(nullptr));
    EXPECT_FALSE(anonymous.error);
    EXPECT_FALSE(anonymous.client);
    const TlsVisit again = visit(server, clientWith(nullptr), "main.test", anonymous.ticket);
    EXPECT_TRUE(again.resumed);
    EXPECT_FALSE(again.client);
    EXPECT_TRUE(visit(server, clientWith(&alice)).client);
    EXPECT_TRUE(visit(server, clientWith(&stranger)).error);
}

TEST_P(TlsClientCertificates, AreNotAskedForWithoutAnAuthority) {
    const TlsVisit seen = visit(TlsContext::serverWith(bothSites), clientWith(&alice));
    EXPECT_FALSE(seen.error);
    EXPECT_FALSE(seen.client);
}

TEST_P(TlsClientCertificates, GiveAnIdentity) {
    const TlsContext::Identity identity =
        identityOf({.commonName = "Zoë, B",
                    .otherNames = "DNS:z.test,IP:10.0.0.1,IP:::1,RID:1.2.3,email:z@z.test,"
                                  "URI:spiffe://z.test/z",
                    .signer = &clientCa});
    EXPECT_EQ(identity.subject, "CN=Zoë\\, B,O=Example");
    EXPECT_EQ(identity.commonName, "Zoë, B");
    EXPECT_THAT(identity.alternativeNames,
                ElementsAre("DNS:z.test", "IP:10.0.0.1", "IP:::1", "email:z@z.test", "URI:spiffe://z.test/z"));
    EXPECT_THAT(identity.fingerprint, testing::MatchesRegex("[0-9a-f]{64}"));
}

TEST_P(TlsClientCertificates, ANameWithAControlCharacterIsLeftOut) {
    const std::string cut{"admin\0.evil", 11};
    const TlsContext::Identity identity =
        identityOf({.commonName = cut, .dnsNames = {cut, "a.test\r\nb", "good.test"}, .signer = &clientCa});
    EXPECT_EQ(identity.subject, "CN=admin\\00.evil,O=Example");
    EXPECT_EQ(identity.commonName, "");
    EXPECT_THAT(identity.alternativeNames, ElementsAre("DNS:good.test"));
}

TEST_P(TlsClientCertificates, OneThatACallbackLetsInGivesNoIdentity) {
    const TlsContext server = TlsContext::serverWith(guarded);
    SSL_CTX_set_verify(server.native(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
    const TlsVisit first = visit(server, clientWith(&stranger));
    EXPECT_FALSE(first.error);
    EXPECT_FALSE(first.client);
    const TlsVisit second = visit(server, clientWith(&stranger), "main.test", first.ticket);
    EXPECT_TRUE(second.resumed);
    EXPECT_FALSE(second.client);
}

TEST_P(TlsClientCertificates, AClientHasTheIdentityOfAServerThatItHasVerified) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    for (const bool verifies : {true, false}) {
        inFiber([&] {
            StreamPair pair = connectedPair();
            auto accepting = spawn([&] { return TlsStream::accept(std::move(pair.server), server); });
            const auto client =
                TlsStream::connect(std::move(pair.client), clientWith(nullptr, verifies), "Other.test.");
            EXPECT_TRUE(accepting.join());
            EXPECT_EQ(client.value().peerIdentity().has_value(), verifies);
            EXPECT_EQ(client.value().serverName(), "other.test");
        });
    }
    EXPECT_FALSE(TlsStream{}.peerIdentity());
    EXPECT_EQ(TlsStream{}.serverName(), "");
}

TEST_P(TlsClientCertificates, AResumedSessionKeepsItsIdentityAndItsName) {
    const TlsContext server = TlsContext::serverWith(guarded);
    for (const char* name : {"main.test", "other.test"}) {
        const TlsVisit first = visit(server, clientWith(&alice), name);
        const TlsVisit second = visit(server, clientWith(nullptr), name, first.ticket);
        EXPECT_TRUE(second.resumed);
        EXPECT_EQ(second.client.value(), first.client.value());
        EXPECT_EQ(second.serverName, name);
    }
}

TEST_P(TlsClientCertificates, ASessionEndsWithTheFirstCertificateOfItsChainToExpire) {
    const Issued middle = issuer.issue("mid", {.commonName = "m", .signer = &clientCa, .isAuthority = true, .days = 2});
    const Issued bob = issuer.issue("bob", {.commonName = "bob", .signer = &middle});
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsVisit first = visit(server, clientWith(&bob));
    const TlsVisit second = visit(server, clientWith(&bob), "main.test", first.ticket);
    ASSERT_TRUE(second.resumed);

    constexpr time_t threeDays = 3 * 24 * 60 * 60;
    X509_VERIFY_PARAM_set_time(SSL_CTX_get0_param(server.native()), time(nullptr) + threeDays);
    EXPECT_THAT(visit(server, clientWith(&bob), "main.test", second.ticket).error.message(), HasSubstr("expired"));
    EXPECT_EQ(visit(server, clientWith(&alice), "main.test", second.ticket).client.value().commonName, "alice");
}

TEST_P(TlsClientCertificates, ARevocationListInTheFileHolds) {
    const Issued bob = issuer.issue("bob", {.commonName = "bob", .signer = &clientCa});
    Issuer::revoke(clientCa, alice);
    const TlsContext server = TlsContext::serverWith(guarded);
    EXPECT_THAT(visit(server, clientWith(&alice)).error.message(), HasSubstr("revoked"));
    EXPECT_TRUE(visit(server, clientWith(&bob)).client);
}

TEST_P(TlsClientCertificates, EachAuthorityOfAChainNeedsAListAndMayBeRevoked) {
    Issued middle = issuer.issue("mid", {.commonName = "m", .signer = &clientCa, .isAuthority = true});
    const Issued bob = issuer.issue("bob", {.commonName = "bob", .signer = &middle});
    const auto bobsError = [&] { return visit(TlsContext::serverWith(guarded), clientWith(&bob)).error.message(); };
    Issuer::revoke(clientCa, middle);
    EXPECT_THAT(bobsError(), HasSubstr("unable to get certificate CRL"));
    middle.files = clientCa.files;
    Issuer::revoke(middle, alice);
    EXPECT_THAT(bobsError(), HasSubstr("revoked"));
}

TEST_P(TlsClientCertificates, AListThatHasExpiredRefusesClientsAndTheirTickets) {
    Issuer::revoke(clientCa, mainSite, 2);
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsVisit first = visit(server, clientWith(&alice));
    const TlsVisit second = visit(server, clientWith(&alice), "main.test", first.ticket);
    ASSERT_TRUE(second.resumed);

    constexpr time_t threeDays = 3 * 24 * 60 * 60;
    X509_VERIFY_PARAM_set_time(SSL_CTX_get0_param(server.native()), time(nullptr) + threeDays);
    const TlsVisit late = visit(server, clientWith(&alice), "main.test", second.ticket);
    EXPECT_THAT(late.error.message(), HasSubstr("CRL has expired"));
}

TEST_P(TlsClientCertificates, AClientLeavesTheListsInItsOwnFileUnchecked) {
    Issuer::revoke(serverCa, mainSite);
    EXPECT_FALSE(visit(TlsContext::serverWith(bothSites), clientWith(nullptr)).error);
}

TEST_P(TlsClientCertificates, SharedTicketKeysServeOnlyTheSameOptions) {
    const auto serverSharingKeys = [](const TlsContext::ServerOptions& options) {
        std::array<unsigned char, 80> ticketKeys{1};
        TlsContext server = TlsContext::serverWith(options);
        SSL_CTX_set_tlsext_ticket_keys(server.native(), ticketKeys.data(), ticketKeys.size());
        return server;
    };
    TlsContext::ServerOptions lax = guarded;
    lax.clientCertificateOptional = true;
    const TlsContext client = clientWith(nullptr);
    const Ticket ticket = visit(serverSharingKeys(lax), client).ticket;
    EXPECT_TRUE(visit(serverSharingKeys(lax), client, "main.test", ticket).resumed);
    EXPECT_TRUE(visit(serverSharingKeys(guarded), client, "main.test", ticket).error);
}

TEST_P(TlsClientCertificates, BadOptionsSayWhy) {
    const auto refusal = [](const TlsContext::ServerOptions& options) {
        return messageOf([&] { return TlsContext::serverWith(options); });
    };
    const std::vector certificates{mainSite.files};
    EXPECT_THAT(refusal({}), HasSubstr("`certificates` is empty"));
    EXPECT_THAT(refusal({.certificates = certificates, .clientCertificateOptional = true}),
                HasSubstr("needs a `clientCaFile`"));
    EXPECT_THAT(refusal({.certificates = certificates, .clientCaFile = "/absent"}), HasSubstr("/absent: No such"));
    EXPECT_THAT(refusal({.certificates = certificates, .clientCaFile = alice.files.keyFile}),
                HasSubstr("and no CERTIFICATE"));
    std::filesystem::resize_file(clientCa.files.certificateFile, 0);
    Issuer::revoke(clientCa, alice);
    EXPECT_THAT(refusal(guarded), HasSubstr("client-ca.pem: it holds no CERTIFICATE"));

    const auto clientRefusal = [](const std::string& certificateFile, const std::string& keyFile) {
        return messageOf([&] {
            return TlsContext::client({.verifyPeer = false, .certificateFile = certificateFile, .keyFile = keyFile});
        });
    };
    EXPECT_THAT(clientRefusal(alice.files.certificateFile, ""), HasSubstr("go together"));
    EXPECT_THAT(clientRefusal("", alice.files.keyFile), HasSubstr("go together"));
    EXPECT_THAT(clientRefusal(alice.files.certificateFile, stranger.files.keyFile), HasSubstr("mismatch"));
}

} // namespace
} // namespace pinwheel::test

#endif
