#ifdef PINWHEEL_TLS

#include "tls_visit_fixture.hpp"

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

struct TlsReload : TlsVisits {
    void renewSites() {
        issueServer("main", "main 2", {"main.test"});
        issueServer("other", "other 2", {"other.test", "new.test"});
    }

    /// Puts another authority in the clients' file, and gives a client's certificate from it.
    Issued replaceClientCa() {
        const Issued authority = issuer.issue("client-ca", {.commonName = "new clients", .isAuthority = true});
        return issuer.issue("bob", {.commonName = "bob", .signer = &authority});
    }

    /// Leaves the clients' authority in its file, with no revocation list.
    void rewriteClientCa() const {
        const auto file = detail::ownNew(BIO_new_file(clientCa.files.certificateFile.c_str(), "w"));
        PEM_write_bio_X509(file.get(), clientCa.certificate.get());
    }

    /// Changes the clients' file, and not whom it admits.
    void addClientCa() {
        const Issued added = issuer.issue("added", {.commonName = "added", .isAuthority = true});
        const auto file = detail::ownNew(BIO_new_file(clientCa.files.certificateFile.c_str(), "a"));
        PEM_write_bio_X509(file.get(), added.certificate.get());
    }
};
INSTANTIATE_TEST_SUITE_P(, TlsReload, testing::Values(TLS1_2_VERSION, TLS1_3_VERSION), nameOfTlsVersion);

TEST_P(TlsReload, ReachesEveryCopyAndEveryName) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    const TlsContext client = clientWith(nullptr);
    renewSites();
    EXPECT_EQ(visit(server, client).presented, "main 1");
    TlsContext{server}.reload();
    EXPECT_EQ(visit(server, client).presented, "main 2");
    EXPECT_EQ(visit(server, client, "other.test").presented, "other 2");
    EXPECT_EQ(visit(server, client, "new.test").presented, "other 2");
}

TEST_P(TlsReload, IsAllOrNothing) {
    const TlsContext server = TlsContext::serverWith(guarded);
    renewSites();
    std::ofstream{clientCa.files.certificateFile} << "half written";
    EXPECT_THAT(messageOf([&] { server.reload(); }), HasSubstr("client-ca.pem: it is not in PEM format"));
    EXPECT_EQ(visit(server, clientWith(&alice)).presented, "main 1");

    const Issued bob = replaceClientCa();
    server.reload();
    issueServer("main", "main 3", {"main.test"});
    std::filesystem::remove(otherSite.files.keyFile);
    EXPECT_THAT(messageOf([&] { server.reload(); }), HasSubstr("other.key: No such file"));
    EXPECT_EQ(visit(server, clientWith(&bob)).presented, "main 2");
}

TEST_P(TlsReload, RetiresACertificateWithAnotherTypeOfKey) {
    const TlsContext server = TlsContext::server(mainSite.files.certificateFile, mainSite.files.keyFile);
    issuer.issue("main", {.commonName = "ed", .dnsNames = {"main.test"}, .signer = &serverCa, .hasEd25519Key = true});
    server.reload();
    EXPECT_EQ(visit(server, clientWith(nullptr)).presented, "ed");
}

TEST_P(TlsReload, LeavesConnectionsAndHandshakesAlone) {
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsContext client = clientWith(&alice);
    inFiber([&] {
        StreamPair pair = connectedPair();
        auto accepting = spawn([&] { return TlsStream::accept(std::move(pair.server), server); });
        settle();
        renewSites();
        replaceClientCa();
        server.reload();
        TlsStream near = TlsStream::connect(std::move(pair.client), client, "other.test").value();
        TlsStream far = accepting.join().value();
        EXPECT_EQ(near.peerIdentity().value().commonName, "other 1");

        server.reload();
        EXPECT_TRUE(near.writeAll("ping"));
        EXPECT_EQ(readUpTo(far, 4), "ping");
        EXPECT_EQ(far.peerIdentity().value().commonName, "alice");
    });
}

TEST_P(TlsReload, ANewAuthorityEndsTheOldOnesSessions) {
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsContext client = clientWith(&alice);
    const Ticket ticket = visit(server, client).ticket;
    server.reload();
    EXPECT_TRUE(visit(server, client, "main.test", ticket).resumed) << "nothing has changed";

    const Issued bob = replaceClientCa();
    const TlsContext bobsClient = clientWith(&bob);
    server.reload();
    Ticket bobsTicket;
    for (const char* name : {"other.test", "main.test"}) {
        EXPECT_TRUE(visit(server, client, name, ticket).error);
        const TlsVisit first = visit(server, bobsClient, name);
        EXPECT_THAT(first.announced, ElementsAre("new clients"));
        const TlsVisit second = visit(server, bobsClient, name, first.ticket);
        EXPECT_TRUE(second.resumed);
        EXPECT_EQ(second.client.value().commonName, "bob");
        bobsTicket = second.ticket;
    }

    replaceClientCa();
    server.reload();
    EXPECT_TRUE(visit(server, bobsClient, "main.test", bobsTicket).error);
}

TEST_P(TlsReload, ARevocationEndsASession) {
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsVisit first = visit(server, clientWith(&alice));
    ASSERT_FALSE(first.error);
    Issuer::revoke(clientCa, alice);
    server.reload();
    EXPECT_THAT(visit(server, clientWith(&alice), "main.test", first.ticket).error.message(), HasSubstr("revoked"));

    rewriteClientCa();
    EXPECT_THAT(messageOf([&] { server.reload(); }), HasSubstr("client-ca.pem: it has lost its revocation lists"));
    EXPECT_TRUE(visit(server, clientWith(&alice)).error);

    Issuer::revoke(clientCa, mainSite);
    server.reload();
    EXPECT_TRUE(visit(server, clientWith(&alice)).client);
}

TEST_P(TlsReload, ANewCertificateEndsSessions) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    const TlsContext client = clientWith(nullptr);
    const Ticket ticket = visit(server, client).ticket;
    renewSites();
    server.reload();
    const TlsVisit first = visit(server, client, "main.test", ticket);
    EXPECT_EQ(first.presented, "main 2");
    EXPECT_TRUE(visit(server, client, "main.test", first.ticket).resumed);
}

TEST_P(TlsReload, LetsNoSessionIntoAStricterContext) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    const TlsContext strict = TlsContext::serverWith(guarded);
    SSL_CTX* chosen = server.native();
    const auto choose = [](SSL* ssl, int*, void* choice) {
        SSL_CTX* context = *static_cast<SSL_CTX**>(choice);
        SSL_set_SSL_CTX(ssl, context);
        SSL_set_verify(ssl, SSL_CTX_get_verify_mode(context), nullptr);
        return 1;
    };
    SSL_CTX_set_client_hello_cb(server.native(), choose, static_cast<void*>(&chosen));
    renewSites();
    server.reload();
    const TlsContext client = clientWith(nullptr);
    const Ticket ticket = visit(server, client).ticket;
    ASSERT_TRUE(visit(server, client, "main.test", ticket).resumed);

    chosen = strict.native();
    EXPECT_THAT(visit(server, client, "main.test", ticket).error.message(), HasSubstr("did not return a cert"));
}

TEST_P(TlsReload, KeepsTheStoresCallbacks) {
    using Setting = void (*)(X509_STORE*);
    static constexpr auto refuse = [](X509_STORE_CTX*) { return 0; };
    const std::array<Setting, 4> settings{
        [](X509_STORE* store) { X509_STORE_set_verify(store, refuse); },
        [](X509_STORE* store) { X509_STORE_set_check_revocation(store, refuse); },
        [](X509_STORE* store) { X509_STORE_set_verify_cb(store, [](int, X509_STORE_CTX*) { return 0; }); },
        [](X509_STORE* store) { X509_STORE_set_get_issuer(store, [](X509**, X509_STORE_CTX*, X509*) { return 0; }); }};
    for (const Setting apply : settings) {
        const TlsContext server = TlsContext::serverWith(guarded);
        apply(SSL_CTX_get_cert_store(server.native()));
        addClientCa();
        server.reload();
        EXPECT_TRUE(visit(server, clientWith(&alice)).error);
    }
}

TEST_P(TlsReload, RefusesNewAuthoritiesBesideSettingsThatCannotHold) {
    const auto refusalAfter = [&](void (*apply)(SSL_CTX*)) {
        const TlsContext server = TlsContext::serverWith(guarded);
        apply(server.native());
        renewSites();
        server.reload(); // certificates alone may change
        addClientCa();
        return messageOf([&] { server.reload(); });
    };
    const auto replaceStore = [](SSL_CTX* context) { SSL_CTX_set_cert_store(context, X509_STORE_new()); };
    const auto addData = [](SSL_CTX* context) { X509_STORE_set_ex_data(SSL_CTX_get_cert_store(context), 3, context); };
    const auto cache = [](SSL_CTX* context) { SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_SERVER); };
    EXPECT_THAT(refusalAfter(replaceStore), HasSubstr("client-ca.pem: the context's store was replaced"));
    EXPECT_THAT(refusalAfter(addData), HasSubstr("`ex_data`"));
    EXPECT_THAT(refusalAfter(cache), HasSubstr("session cache"));
}

TEST_P(TlsReload, KeepsAListOfNamesThatTheUserHasNarrowed) {
    addClientCa();
    const TlsContext server = TlsContext::serverWith(guarded);
    SSL_CTX_set_client_CA_list(server.native(), sk_X509_NAME_new_null());
    SSL_CTX_add_client_CA(server.native(), clientCa.certificate.get());
    addClientCa();
    server.reload();
    EXPECT_THAT(visit(server, clientWith(&alice)).announced, ElementsAre("clients"));
}

TEST_P(TlsReload, ReadsTheSameFilesFromAnotherWorkingDirectory) {
    const std::filesystem::path start = std::filesystem::current_path();
    std::filesystem::current_path(std::filesystem::path{mainSite.files.keyFile}.parent_path());
    const TlsContext server =
        TlsContext::serverWith({.certificates = {{"main.pem", "main.key"}}, .clientCaFile = "client-ca.pem"});
    std::filesystem::current_path(start);
    renewSites();
    server.reload();
    EXPECT_EQ(visit(server, clientWith(&alice)).presented, "main 2");
}

TEST_P(TlsReload, KeepsVerificationThatTheUserHasSetUp) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    SSL_CTX_load_verify_file(server.native(), clientCa.files.certificateFile.c_str());
    SSL_CTX_set_verify(server.native(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    renewSites();
    server.reload();
    for (const char* name : {"main.test", "other.test"}) {
        EXPECT_TRUE(visit(server, clientWith(&alice), name).client);
        EXPECT_TRUE(visit(server, clientWith(nullptr), name).error);
    }
}

TEST_P(TlsReload, KeepsAnAuthorityThatTheUserHasAdded) {
    const Issued added = issuer.issue("added", {.commonName = "added", .isAuthority = true});
    const Issued carol = issuer.issue("carol", {.commonName = "carol", .signer = &added});
    const TlsContext server = TlsContext::serverWith(guarded);
    SSL_CTX_load_verify_file(server.native(), added.files.certificateFile.c_str());
    SSL_CTX_add_client_CA(server.native(), added.certificate.get());
    replaceClientCa();
    server.reload();
    const TlsVisit seen = visit(server, clientWith(&carol));
    EXPECT_TRUE(seen.client);
    EXPECT_THAT(seen.announced, ElementsAre("new clients", "added"));
    EXPECT_TRUE(visit(server, clientWith(&alice)).error);
}

TEST_P(TlsReload, KeepsACertificateThatTheUserHasAdded) {
    const Issued added =
        issuer.issue("ed", {.commonName = "ed", .dnsNames = {"main.test"}, .signer = &serverCa, .hasEd25519Key = true});
    const TlsContext server = TlsContext::serverWith(bothSites);
    SSL_CTX_use_cert_and_key(server.native(), added.certificate.get(), added.key.get(), nullptr, 0);
    renewSites();
    server.reload();
    const TlsContext client = clientWith(nullptr);
    EXPECT_EQ(visit(server, client).presented, "main 2");
    SSL_CTX_set1_sigalgs_list(client.native(), "ed25519:ECDSA+SHA256");
    EXPECT_EQ(visit(server, client).presented, "ed");
}

TEST_P(TlsReload, KeepsTheUsersTicketKeysAndSessionIdContext) {
    const auto serverCalled = [&](unsigned char id) {
        std::array<unsigned char, 80> ticketKeys{1};
        TlsContext server = TlsContext::serverWith(bothSites);
        SSL_CTX_set_tlsext_ticket_keys(server.native(), ticketKeys.data(), ticketKeys.size());
        SSL_CTX_set_session_id_context(server.native(), &id, 1);
        return server;
    };
    const std::array servers{serverCalled('a'), serverCalled('a'), serverCalled('b')};
    renewSites();
    for (const TlsContext& server : servers) server.reload();
    const TlsContext client = clientWith(nullptr);
    const Ticket ticket = visit(servers[0], client).ticket;
    EXPECT_TRUE(visit(servers[1], client, "main.test", ticket).resumed);
    EXPECT_FALSE(visit(servers[2], client, "main.test", ticket).resumed);
}

TEST_P(TlsReload, RefusesAKeyThatIsTooWeakForTheUsersLevel) {
    const TlsContext server = TlsContext::serverWith(bothSites);
    SSL_CTX_set_security_level(server.native(), 4);
    EXPECT_THAT(messageOf([&] { server.reload(); }), HasSubstr("key too small"));
}

TEST_P(TlsReload, RenewsAClientsCertificateAndAuthorities) {
    const TlsContext client = clientWith(&alice);
    issuer.issue("alice", {.commonName = "alice 2", .signer = &clientCa});
    serverCa = issuer.issue("server-ca", {.commonName = "new servers", .isAuthority = true});
    const TlsContext oldServer = TlsContext::serverWith(guarded);
    renewSites();
    const TlsContext newServer = TlsContext::serverWith(guarded);
    EXPECT_TRUE(visit(newServer, client).error);

    client.reload();
    EXPECT_EQ(visit(newServer, client).client.value().commonName, "alice 2");
    EXPECT_TRUE(visit(oldServer, client).error);
}

TEST_P(TlsReload, MayRunBesideHandshakesOnOtherThreads) {
    const TlsContext server = TlsContext::serverWith(guarded);
    const TlsContext client = clientWith(&alice);
    Issuer::revoke(clientCa, mainSite); // so that each reload makes a store too
    renewSites();

    std::atomic<int> reloads = 0;
    const auto visitUntilReloaded = [&](const char* name) {
        while (reloads < 10) EXPECT_TRUE(visit(server, client, name).client);
    };
    const auto reloadFiveTimes = [&] {
        for (int i = 0; i < 5; ++i) {
            server.reload();
            ++reloads;
        }
    };
    const std::array threads{std::jthread{visitUntilReloaded, "main.test"},
                             std::jthread{visitUntilReloaded, "other.test"}, std::jthread{reloadFiveTimes},
                             std::jthread{reloadFiveTimes}};
}

} // namespace
} // namespace pinwheel::test

#endif
