// An agent's API on TCP: in the clear only on loopback, and always behind the token.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "agent/api/gate.hpp"
#include "agent/api/server.hpp"
#include "agent/node/api_keys.hpp"
#include "agent/node/config.hpp"
#include "agent/node/host_and_port.hpp"

namespace gridfold {

class NetworkApi {
 public:
  // Never fails, since an agent must go on collecting: what is in the way is logged, and tried again every few seconds.
  // Sets the `access` of `site`, which outlives this.
  NetworkApi(const std::filesystem::path& folder, Config config, api::Site& site);

 private:
  [[nodiscard]] Result<api::NetworkAccess> access(const api::AccessCall& call);
  [[nodiscard]] Result<> open();
  [[nodiscard]] Result<> listen();
  void keep_trying(const std::stop_token& stop);
  void serve(api::Socket& socket, api::Seat& seat);
  [[nodiscard]] api::TlsServer tls();
  [[nodiscard]] std::vector<std::string> hosts() const;
  [[nodiscard]] std::string url();

  const std::filesystem::path folder_;
  const Config config_;
  const HostAndPort address_;
  api::Site& site_;
  api::Gate gate_;

  std::mutex renewing_;  // Of `certificate_`, once there is a server.
  std::optional<ApiCertificate> certificate_;

  std::mutex opening_;  // Of the rest.
  std::string logged_fault_;
  std::uint16_t port_ = 0;
  std::optional<api::Server> server_;
  std::jthread retrier_;
};

}  // namespace gridfold
