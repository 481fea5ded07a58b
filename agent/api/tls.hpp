// The server's side of TLS. OpenSSL is loaded only when something here is first called.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "agent/api/socket.hpp"

struct ssl_ctx_st;

namespace gridfold::api {

struct PemPair {
  std::string certificate;
  std::string key;
};

// Self-signed, for these DNS names and IP addresses. It never expires, and can sign no other certificate.
[[nodiscard]] Result<PemPair> make_certificate(std::string_view subject, std::span<const std::string> hosts);

// Copies share one certificate and key, and may be used from any thread.
class TlsServer {
 public:
  // Both are PEM files. The certificate is followed by its chain, if it has one.
  [[nodiscard]] static Result<TlsServer> load(const std::filesystem::path& certificate,
                                              const std::filesystem::path& key);

  // The first read then shakes hands. The socket must not move afterwards.
  [[nodiscard]] Result<> secure(Socket& socket) const;

  // The first of `hosts` that the certificate is for, else the first DNS name in it, else the first of `hosts`.
  [[nodiscard]] std::string host_among(std::span<const std::string> hosts) const;

 private:
  explicit TlsServer(std::shared_ptr<ssl_ctx_st> context) : context_(std::move(context)) {}

  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace gridfold::api
