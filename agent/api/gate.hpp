// Who may call the API over TCP, and what for.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "agent/api/http.hpp"

namespace gridfold::api {

// Of callers with the token, at once; one more is told to try again. The jobs are enough for a Grafana page of many
// panels. They all wait where a node is missing, and must then leave room for the monitors.
inline constexpr std::size_t kMaxNetworkJobs = 24;
inline constexpr std::size_t kMaxNetworkCalls = kMaxNetworkJobs + 12;

// May be used from any thread.
class Gate {
 public:
  explicit Gate(bool tls) : tls_(tls) {}

  // Until there is a token, no request has it.
  void set_token(std::string token);
  [[nodiscard]] std::string token() const;
  [[nodiscard]] bool has_token(const HttpHead& head) const;

  // Refuses what a browser sends for another site's page, also where that site's name now leads to this machine.
  [[nodiscard]] Result<> check_origin(const HttpHead& head) const;

  // A place, if there is room, for as long as it lives.
  class Pass {
   public:
    Pass(std::atomic<std::size_t>& calls, std::size_t most) : calls_(calls), granted_(++calls_ <= most) {}
    ~Pass() { --calls_; }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    explicit operator bool() const { return granted_; }

   private:
    std::atomic<std::size_t>& calls_;
    bool granted_;
  };

  [[nodiscard]] Pass admit_call() { return {calls_, kMaxNetworkCalls}; }
  [[nodiscard]] Pass admit_job() { return {jobs_, kMaxNetworkJobs}; }  // A job is a call too.

  [[nodiscard]] bool has_tls() const { return tls_; }

 private:
  const bool tls_;
  mutable std::mutex mutex_;
  std::string token_;
  std::atomic<std::size_t> calls_ = 0;
  std::atomic<std::size_t> jobs_ = 0;
};

// Takes the same time wherever the two differ.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view secret);

[[nodiscard]] bool is_loopback(const std::string& host);  // A name or an IP address, with no brackets and no port.

}  // namespace gridfold::api
