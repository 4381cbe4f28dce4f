#ifdef PINWHEEL_TLS

#include "tls_fixture.hpp"

#include <fstream>

namespace pinwheel::test {
namespace {

using testing::AllOf;

struct TlsFiles : Tls {
    [[nodiscard]] static std::string refusal(const std::string& certificateFile, const std::string& keyFile) {
        return messageOf<std::system_error>([&] { return TlsContext::server(certificateFile, keyFile); });
    }
    void expectKeyRefused(const std::string& keyFile, const std::string& cause) const {
        EXPECT_THAT(refusal(certificate.file(), keyFile), AllOf(HasSubstr(keyFile), HasSubstr(cause)));
    }
};

TEST_F(TlsFiles, AnUnusableKeySaysWhy) {
    const Certificate other;
    const std::string encrypt = "pkey -in key.pem -aes128 -passout pass:secret";
    expectKeyRefused(certificate.derive("locked.pem", encrypt), "has a passphrase");
    expectKeyRefused(certificate.derive("locked-old.pem", encrypt + " -traditional"), "has a passphrase");
    expectKeyRefused(other.keyFile(), "mismatch for the first certificate in " + certificate.file());
    expectKeyRefused(certificate.derive("other-type.pem", "genpkey -algorithm ed25519"), "mismatch");
    expectKeyRefused(certificate.file(), "holds a PEM CERTIFICATE, and no PRIVATE KEY");
    expectKeyRefused(certificate.derive("public.pem", "pkey -in key.pem -pubout"), "holds a PEM PUBLIC KEY");
    expectKeyRefused(certificate.derive("key.der", "pkey -in key.pem -outform DER"), "not in PEM format");
    expectKeyRefused(std::filesystem::temp_directory_path(), "is a directory");
    expectKeyRefused("/absent.pem", "No such file");
}

TEST_F(TlsFiles, AnUnusableCertificateSaysWhy) {
    const std::string key = certificate.keyFile();
    EXPECT_THAT(refusal("/absent.pem", key), HasSubstr("/absent.pem: No such file"));
    EXPECT_THAT(refusal(key, certificate.file()), HasSubstr("holds a PEM PRIVATE KEY, and no CERTIFICATE"));
    EXPECT_THAT(messageOf([&] { return TlsContext::client({.caFile = key}); }), HasSubstr("and no CERTIFICATE"));
}

TEST_F(TlsFiles, OneFileMayHoldBoth) {
    const std::string both = certificate.derive("both.pem", "pkey -in key.pem -traditional");
    std::ofstream{both, std::ios::app} << std::ifstream{certificate.file()}.rdbuf();
    server = TlsContext::server(both, both);
    inFiber([&] { EXPECT_TRUE(handshake(trusting, "localhost").client); });
}

TEST_F(TlsFiles, ANameIsNotCutAtAZeroByte) {
    const std::string tail{"\0.old", 5};
    EXPECT_THAT(refusal(certificate.file() + tail, certificate.keyFile()), HasSubstr("zero byte"));
    EXPECT_THAT(refusal(certificate.file(), certificate.keyFile() + tail), HasSubstr("zero byte"));
    EXPECT_THAT(messageOf([&] { return TlsContext::client({.caFile = certificate.file() + tail}); }),
                HasSubstr("zero byte"));
}

struct TlsResumption : Tls {
    /// What the client offers in its next handshake.
    static inline std::unique_ptr<SSL_SESSION, decltype(&SSL_SESSION_free)> offered{nullptr, SSL_SESSION_free};

    TlsResumption() {
        SSL_CTX_use_certificate_chain_file(trusting.native(), certificate.file().c_str());
        SSL_CTX_use_PrivateKey_file(trusting.native(), certificate.keyFile().c_str(), SSL_FILETYPE_PEM);
        SSL_CTX_set_info_callback(trusting.native(), [](const SSL* ssl, int where, int) {
            if (where == SSL_CB_HANDSHAKE_START && offered) SSL_set_session(const_cast<SSL*>(ssl), offered.get());
        });
    }
    ~TlsResumption() override { offered.reset(); }

    void requireClientCertificates() const {
        SSL_CTX_load_verify_file(server.native(), certificate.file().c_str());
        SSL_CTX_set_verify(server.native(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    }

    /// Makes one connection, and keeps its session.
    [[nodiscard]] bool resumes() const {
        Ends ends = handshake(trusting, "localhost");
        EXPECT_TRUE(ends.server.value().writeAll("hi"));
        EXPECT_EQ(readUpTo(ends.client.value(), 2), "hi");
        offered.reset(SSL_get1_session(ends.client->native()));
        return SSL_session_reused(ends.server->native()) == 1;
    }
};

TEST_F(TlsResumption, WorksWithClientCertificates) {
    requireClientCertificates();
    inFiber([&] {
        for (const int version : {TLS1_3_VERSION, TLS1_2_VERSION}) {
            SSL_CTX_set_max_proto_version(trusting.native(), version);
            offered.reset();
            EXPECT_FALSE(resumes());
            EXPECT_TRUE(resumes());
        }
    });
}

TEST_F(TlsResumption, SharedTicketKeysServeOnlyTheSameCertificate) {
    const Certificate other;
    const auto serveWith = [&](const Certificate& own) {
        std::array<unsigned char, 80> ticketKeys{1};
        server = TlsContext::server(own.file(), own.keyFile());
        SSL_CTX_set_tlsext_ticket_keys(server.native(), ticketKeys.data(), ticketKeys.size());
    };
    SSL_CTX_set_verify(trusting.native(), SSL_VERIFY_NONE, nullptr);
    inFiber([&] {
        serveWith(certificate);
        EXPECT_FALSE(resumes());
        serveWith(certificate);
        EXPECT_TRUE(resumes());
        serveWith(other);
        EXPECT_FALSE(resumes());
    });
}

// NOLINTBEGIN(concurrency-mt-unsafe): each of these runs in a new process with one thread

/// OpenSSL reads its configuration once, so this is for a process that has yet to use it.
[[noreturn]] void describeContextsUnder(const std::string& policy) {
    {
        const Certificate certificate;
        const std::string file = certificate.file() + ".cnf";
        std::ofstream{file} << "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = policy\n[policy]\n"
                            << policy;
        setenv("OPENSSL_CONF", file.c_str(), 1);
        for (const TlsContext& context :
             {TlsContext::server(certificate.file(), certificate.keyFile()), TlsContext::client()}) {
            std::cerr << "version " << std::hex << SSL_CTX_get_min_proto_version(context.native()) << ", level "
                      << SSL_CTX_get_security_level(context.native()) << ", ciphers "
                      << sk_SSL_CIPHER_num(SSL_CTX_get_ciphers(context.native())) << "; ";
        }
    }
    std::exit(0);
}

TEST(TlsPolicyDeathTest, AStricterSystemIsObeyed) {
    EXPECT_EXIT(describeContextsUnder("MinProtocol = TLSv1.3\nCiphersuites = TLS_AES_256_GCM_SHA384\n"
                                      "CipherString = ECDHE-ECDSA-AES256-GCM-SHA384:@SECLEVEL=3\n"),
                testing::ExitedWithCode(0), "(version 304, level 3, ciphers 2; ){2}");
}

TEST(TlsPolicyDeathTest, ALaxerSystemStillGetsTls12) {
    EXPECT_EXIT(describeContextsUnder("MinProtocol = TLSv1\n"), testing::ExitedWithCode(0), "(version 303[^;]*; ){2}");
}

[[noreturn]] void useOpenSslAtExit() {
    (void)std::atexit([] { std::cerr << messageOf([] { return TlsContext::client({.verifyPeer = false}); }); });
    (void)TlsContext::client({.verifyPeer = false});
    std::exit(0);
}

TEST(TlsExitDeathTest, OpenSslOutlivesStaticObjects) {
    EXPECT_EXIT(useOpenSslAtExit(), testing::ExitedWithCode(0), "nothing was thrown");
}

// NOLINTEND(concurrency-mt-unsafe)

} // namespace
} // namespace pinwheel::test

#endif
