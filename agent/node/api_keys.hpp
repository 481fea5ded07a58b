// The API's token and certificate, in the node's folder. Each is made when it is first needed.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "agent/api/tls.hpp"
#include "agent/node/config.hpp"

namespace gridfold {

inline constexpr std::string_view kApiTokenFile = "api.token";

[[nodiscard]] Result<std::string> load_api_token(const std::filesystem::path& folder);
[[nodiscard]] Result<std::string> renew_api_token(const std::filesystem::path& folder);

// The user's where the settings name one, and else the node's own.
class ApiCertificate {
 public:
  // `hosts` are those that a new one is made for.
  [[nodiscard]] static Result<ApiCertificate> open(const std::filesystem::path& folder, const Config& config,
                                                   const std::vector<std::string>& hosts);

  // Follows the files when they are renewed. While they are unusable, as between the two writes, the old ones serve.
  [[nodiscard]] api::TlsServer current();

  [[nodiscard]] const std::filesystem::path& file() const { return certificate_; }

 private:
  using Written = std::pair<std::filesystem::file_time_type, std::filesystem::file_time_type>;

  ApiCertificate(std::filesystem::path certificate, std::filesystem::path key, Written written, api::TlsServer server)
      : certificate_(std::move(certificate)),
        key_(std::move(key)),
        written_(std::move(written)),
        server_(std::move(server)) {}

  std::filesystem::path certificate_;
  std::filesystem::path key_;
  Written written_;
  api::TlsServer server_;
};

}  // namespace gridfold
