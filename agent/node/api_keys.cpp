#include "agent/node/api_keys.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <array>
#include <utility>

#include "agent/node/addresses.hpp"
#include "agent/node/files.hpp"
#include "agent/node/log.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMinApiTokenBytes = 32;  // Nothing slows guessing down, so a user's own must be long.
constexpr std::string_view kOwnCertificateFile = "api.crt";
constexpr std::string_view kOwnCertificateKeyFile = "api.key";

bool is_absent(const fs::path& file) {
  std::error_code error;
  return fs::status(file, error).type() == fs::file_type::not_found;
}

auto times_written(const fs::path& certificate, const fs::path& key) {
  std::error_code ignored;
  return std::pair(fs::last_write_time(certificate, ignored), fs::last_write_time(key, ignored));
}

}  // namespace

Result<std::string> renew_api_token(const fs::path& folder) {
  std::array<unsigned char, 24> secret{};
  randombytes_buf(secret.data(), secret.size());
  std::string token = fmt::format("{:02x}", fmt::join(secret, ""));
  GRIDFOLD_TRY(replace_file(folder / kApiTokenFile, token, kOwnerOnly));
  return token;
}

Result<std::string> load_api_token(const fs::path& folder) {
  const fs::path file = folder / kApiTokenFile;
  if (is_absent(file)) return renew_api_token(folder);
  GRIDFOLD_TRY(check_private(file));
  GRIDFOLD_ASSIGN(std::string token, read_small_file(file));
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  if (token.size() >= kMinApiTokenBytes && !name_problem(token)) return token;
  return fail(Errc::bad_input, "{} must be {} to {} letters, digits, '-', '_' or '.'; run gridfold api --new-token",
              file.native(), kMinApiTokenBytes, kMaxNameBytes);
}

Result<ApiCertificate> ApiCertificate::open(const fs::path& folder, const Config& config,
                                            const std::vector<std::string>& hosts) {
  const bool is_own = config.api.certificate.empty();
  fs::path certificate = folder / (is_own ? kOwnCertificateFile : config.api.certificate);
  fs::path key = folder / (is_own ? kOwnCertificateKeyFile : config.api.key);
  if (is_own && is_absent(certificate)) {
    GRIDFOLD_ASSIGN(const api::PemPair made, api::make_certificate(config.name, hosts));
    GRIDFOLD_TRY(replace_file(key, made.key, kOwnerOnly));
    GRIDFOLD_TRY(replace_file(certificate, made.certificate, kWorldReadable));  // Last, as it stands for both.
  }
  if (is_own) GRIDFOLD_TRY(check_private(key));
  const Written written = times_written(certificate, key);
  GRIDFOLD_ASSIGN(api::TlsServer server, api::TlsServer::load(certificate, key));
  return ApiCertificate(std::move(certificate), std::move(key), written, std::move(server));
}

api::TlsServer ApiCertificate::current() {
  const Written written = times_written(certificate_, key_);
  if (std::exchange(written_, written) == written) return server_;
  if (Result<api::TlsServer> renewed = api::TlsServer::load(certificate_, key_)) {
    server_ = std::move(*renewed);
  } else {
    log_event("the API keeps its old certificate: {}", renewed.error().message);
  }
  return server_;
}

}  // namespace gridfold
