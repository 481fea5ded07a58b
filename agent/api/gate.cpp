#include "agent/api/gate.hpp"

#include <arpa/inet.h>
#include <sodium.h>

#include "schema/letter_case.hpp"

namespace gridfold::api {
namespace {

// Of a Host header, whose port is the near end of any tunnel and so says nothing.
std::string host_without_port(std::string_view field) {
  return lower_case(field.starts_with('[') ? field.substr(1, field.find(']') - 1) : field.substr(0, field.find(':')));
}

}  // namespace

void Gate::set_token(std::string token) {
  const std::scoped_lock lock(mutex_);
  token_ = std::move(token);
}

std::string Gate::token() const {
  const std::scoped_lock lock(mutex_);
  return token_;
}

bool Gate::has_token(const HttpHead& head) const {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view field = head.field("authorization");
  return field.size() > kScheme.size() && lower_case(field.substr(0, kScheme.size())) == kScheme &&
         is_same_secret(field.substr(kScheme.size()), token());
}

Result<> Gate::check_origin(const HttpHead& head) const {
  // With TLS the browser itself refuses a name that the certificate lacks.
  if (!tls_ && !is_loopback(host_without_port(head.field("host")))) {
    return fail(Errc::usage, "this port answers only to the names localhost, 127.0.0.1 and [::1]");
  }
  const std::string own = fmt::format("{}://{}", tls_ ? "https" : "http", head.field("host"));
  if (head.fields.contains("origin") && head.field("origin") != own) {
    return fail(Errc::usage, "pages from another origin may not call this API");
  }
  return {};
}

bool is_same_secret(std::string_view given, std::string_view secret) {
  return given.size() == secret.size() && sodium_memcmp(given.data(), secret.data(), secret.size()) == 0;
}

bool is_loopback(const std::string& host) {
  in_addr ip{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && ::inet_pton(AF_INET, host.c_str(), &ip) == 1);
}

}  // namespace gridfold::api
