#include "agent/api/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "schema/random.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kSealBytes = 128 << 10;  // Sealed and sent at once, which bounds a connection's buffer.
constexpr std::size_t kWireBytes = 4096;       // Received at once; requests are short.

template <auto kFree>
struct Freed {
  void operator()(auto* object) const { kFree(object); }
};
template <class Object, auto kFree>
using Owned = std::unique_ptr<Object, Freed<kFree>>;

// The first error on this thread's queue is the nearest to the cause.
Failure openssl_failure(Errc code, std::string_view what) {
  const unsigned long error = ERR_get_error();
  const char* reason = ERR_SYSTEM_ERROR(error) ? std::strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
  ERR_clear_error();
  return fail(code, "{}: {}", what, reason != nullptr ? reason : "OpenSSL gives no reason");
}

std::string_view contents_of(BIO* memory) {
  char* start = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory, &start));
  return {start, size};
}

// OpenSSL sees only memory, so the socket's own patience and hanging up apply to every byte.
class TlsCipher final : public Cipher {
 public:
  TlsCipher(Socket& socket, Owned<SSL, SSL_free> session) : socket_(socket), session_(std::move(session)) {}

  Result<std::size_t> read_some(std::span<char> buffer) override {
    while (true) {
      std::size_t count = 0;
      const int outcome =
          SSL_get_error(session_.get(), SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count));
      GRIDFOLD_TRY(send_sealed());
      if (outcome == SSL_ERROR_NONE || outcome == SSL_ERROR_ZERO_RETURN) return count;
      if (outcome != SSL_ERROR_WANT_READ) return openssl_failure(Errc::io, "TLS failed");

      std::array<char, kWireBytes> sealed{};
      GRIDFOLD_ASSIGN(count, socket_.receive(sealed));
      if (count == 0) return count;
      BIO_write(SSL_get_rbio(session_.get()), sealed.data(), static_cast<int>(count));
    }
  }

  Result<> write(std::string_view bytes) override {
    for (std::size_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      if (SSL_write_ex(session_.get(), bytes.data(), std::min(bytes.size(), kSealBytes), &count) != 1) {
        return openssl_failure(Errc::io, "TLS failed");
      }
      GRIDFOLD_TRY(send_sealed());
    }
    return {};
  }

  void finish_writing() override {
    if (SSL_shutdown(session_.get()) >= 0) std::ignore = send_sealed();
  }

 private:
  Result<> send_sealed() {
    BIO* sealed = SSL_get_wbio(session_.get());
    if (contents_of(sealed).empty()) return {};
    Result<> sent = socket_.send(contents_of(sealed));
    BIO_reset(sealed);
    return sent;
  }

  Socket& socket_;
  Owned<SSL, SSL_free> session_;
};

Owned<EVP_PKEY, EVP_PKEY_free> make_tls_key() {
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> maker(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_keygen_init(maker.get()) == 1 && EVP_PKEY_CTX_set_group_name(maker.get(), "P-256") == 1) {
    EVP_PKEY_generate(maker.get(), &key);
  }
  return Owned<EVP_PKEY, EVP_PKEY_free>(key);
}

bool add_extension(X509* certificate, int id, const std::string& value) {
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

std::string alternative_names(std::span<const std::string> hosts) {
  std::string names;
  for (const std::string& host : hosts) {
    const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> ip(a2i_IPADDRESS(host.c_str()));
    names += fmt::format("{}{}:{}", names.empty() ? "" : ",", ip ? "IP" : "DNS", host);
  }
  return names;
}

// Its dates do not depend on the clock, which a gateway may not have set yet.
bool fill_certificate(X509* certificate, std::string_view subject, std::span<const std::string> hosts) {
  X509_NAME* name = X509_get_subject_name(certificate);
  subject = subject.substr(0, ub_common_name);
  return X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(subject.data()),
                                    static_cast<int>(subject.size()), -1, 0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1 && X509_set_version(certificate, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), random_id()) == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20200101000000Z") == 1 &&
         ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") == 1 &&
         add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
         add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
         add_extension(certificate, NID_subject_alt_name, alternative_names(hosts));
}

std::string first_dns_name(const X509* certificate) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int place = 0; place < sk_GENERAL_NAME_num(names.get()); ++place) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), place);
    if (name->type != GEN_DNS) continue;
    std::string text(name->d.dNSName->data, name->d.dNSName->data + name->d.dNSName->length);
    if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos) return text;
  }
  return "";
}

}  // namespace

Result<PemPair> make_certificate(std::string_view subject, std::span<const std::string> hosts) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key = make_tls_key();
  const Owned<X509, X509_free> certificate(X509_new());
  const Owned<BIO, BIO_free> key_text(BIO_new(BIO_s_mem()));
  const Owned<BIO, BIO_free> certificate_text(BIO_new(BIO_s_mem()));
  const bool made =
      key && certificate && key_text && certificate_text && fill_certificate(certificate.get(), subject, hosts) &&
      X509_set_pubkey(certificate.get(), key.get()) == 1 && X509_sign(certificate.get(), key.get(), EVP_sha256()) > 0 &&
      PEM_write_bio_X509(certificate_text.get(), certificate.get()) == 1 &&
      PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1;
  if (!made) return openssl_failure(Errc::io, "cannot make a certificate");
  return PemPair{std::string(contents_of(certificate_text.get())), std::string(contents_of(key_text.get()))};
}

Result<TlsServer> TlsServer::load(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) return openssl_failure(Errc::io, "cannot start TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);                       // Strangers would fill it.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });  // Nobody is there to ask.
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return openssl_failure(Errc::bad_input, fmt::format("cannot read {} as a PEM certificate", certificate.native()));
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return openssl_failure(Errc::bad_input, fmt::format("cannot read {} as the PEM key of {}, with no passphrase",
                                                        key.native(), certificate.native()));
  }
  return TlsServer(std::move(context));
}

Result<> TlsServer::secure(Socket& socket) const {
  ERR_clear_error();  // One that is left over would pass for this connection's.
  Owned<SSL, SSL_free> session(SSL_new(context_.get()));
  Owned<BIO, BIO_free> incoming(BIO_new(BIO_s_mem()));
  Owned<BIO, BIO_free> outgoing(BIO_new(BIO_s_mem()));
  if (!session || !incoming || !outgoing) return openssl_failure(Errc::io, "cannot start TLS");
  SSL_set_bio(session.get(), incoming.release(), outgoing.release());
  SSL_set_accept_state(session.get());
  socket.set_cipher(std::make_unique<TlsCipher>(socket, std::move(session)));
  return {};
}

std::string TlsServer::host_among(std::span<const std::string> hosts) const {
  X509* certificate = SSL_CTX_get0_certificate(context_.get());
  for (const std::string& host : hosts) {
    if (X509_check_ip_asc(certificate, host.c_str(), 0) == 1 ||
        X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1) {
      return host;
    }
  }
  const std::string name = first_dns_name(certificate);
  return name.empty() ? hosts.front() : name;
}

}  // namespace gridfold::api
