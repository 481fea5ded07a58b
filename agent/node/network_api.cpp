#include "agent/node/network_api.hpp"

#include <algorithm>
#include <condition_variable>

#include "agent/api/connection.hpp"
#include "agent/node/addresses.hpp"
#include "agent/node/inet_socket.hpp"
#include "agent/node/log.hpp"

namespace gridfold {
namespace {

constexpr Duration kListenRetryGap = std::chrono::seconds(5);

// More seats than calls, so that there is always a spare one to give to a newcomer.
constexpr api::ServerLimits kNetworkLimits{.connections = api::kMaxNetworkCalls + 12, .admits_strangers = true};

HostAndPort api_address(const ApiSettings& settings) {
  return HostAndPort::of(settings.listen.empty() || settings.listen == kApiOff ? "127.0.0.1:7420" : settings.listen);
}

}  // namespace

NetworkApi::NetworkApi(const std::filesystem::path& folder, Config config, api::Site& site)
    : folder_(std::filesystem::absolute(folder)),
      config_(std::move(config)),
      address_(api_address(config_.api)),
      site_(site),
      gate_(!api::is_loopback(address_.host) || !config_.api.certificate.empty()) {
  site_.access = std::bind_front(&NetworkApi::access, this);
  if (config_.api.listen == kApiOff || open()) return;
  retrier_ = std::jthread([this](const std::stop_token& stop) { keep_trying(stop); });
}

Result<api::NetworkAccess> NetworkApi::access(const api::AccessCall& call) {
  if (config_.api.listen == kApiOff) {
    return fail(Errc::bad_input, R"(the API is not on TCP, since {} has listen = "off" under [api])",
                (folder_ / kConfigFile).native());
  }
  if (call.new_token) {
    const std::scoped_lock lock(opening_);
    GRIDFOLD_ASSIGN(std::string token, renew_api_token(folder_));
    gate_.set_token(std::move(token));
  }
  GRIDFOLD_TRY(open());
  return api::NetworkAccess{url(), gate_.token(), certificate_ ? certificate_->file().native() : ""};
}

Result<> NetworkApi::open() {
  const std::scoped_lock lock(opening_);
  if (server_) return {};
  Result<> opened = listen();
  if (opened) {
    log_event("the API is on {}; gridfold api prints its token", url());
    return {};
  }
  std::string& fault = opened.error().message.insert(0, "the API is not on TCP: ");
  if (std::exchange(logged_fault_, fault) != fault) log_event("{}", fault);
  return opened;
}

Result<> NetworkApi::listen() {
  GRIDFOLD_ASSIGN(std::string token, load_api_token(folder_));
  gate_.set_token(std::move(token));

  // A port that nobody chose may belong to another agent on this machine.
  Result<api::Socket> listener = open_inet_socket(address_, SocketUse::listen_tcp);
  if (!listener && config_.api.listen.empty()) listener = open_inet_socket({address_.host, "0"}, SocketUse::listen_tcp);
  if (!listener) return Failure(listener.error());

  if (gate_.has_tls()) {
    GRIDFOLD_ASSIGN(certificate_, ApiCertificate::open(folder_, config_, hosts()));
  }
  port_ = listener->port();
  server_.emplace(std::move(*listener), std::bind_front(&NetworkApi::serve, this), kNetworkLimits);
  return {};
}

void NetworkApi::keep_trying(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, kListenRetryGap, [&] { return stop.stop_requested(); }) && !open()) continue;
}

void NetworkApi::serve(api::Socket& socket, api::Seat& seat) {
  if (gate_.has_tls() && !tls().secure(socket)) return;
  api::serve_connection(socket, seat, site_, &gate_, kNetworkLimits);
}

api::TlsServer NetworkApi::tls() {
  const std::scoped_lock lock(renewing_);
  return certificate_.value().current();
}

// By which clients may know the listener, the likeliest first.
std::vector<std::string> NetworkApi::hosts() const {
  const bool is_everywhere = address_.host == "0.0.0.0" || address_.host == "::";
  std::vector<std::string> all;
  const auto add = [&all](const std::string& host) {
    if (std::ranges::count(all, host) == 0) all.push_back(host);
  };
  if (!is_everywhere) add(address_.host);
  if (!config_.advertise.empty()) add(HostAndPort::of(config_.advertise).host);
  if (is_everywhere) std::ranges::for_each(own_ips(), add);
  for (const std::string& name : {host_name(), host_name() + ".local", config_.name}) add(name);
  if (is_everywhere) add("127.0.0.1");
  if (is_everywhere || api::is_loopback(address_.host)) add("localhost");
  return all;
}

std::string NetworkApi::url() {
  const HostAndPort place{gate_.has_tls() ? tls().host_among(hosts()) : address_.host, std::to_string(port_)};
  return (gate_.has_tls() ? "https://" : "http://") + place.text();
}

}  // namespace gridfold
