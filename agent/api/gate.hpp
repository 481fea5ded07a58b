// Who may call the API over TCP, and what for.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "agent/api/http.hpp"
#include "agent/api/service.hpp"

namespace gridfold::api {

// Callers with the token, at once; one more is told to try again. Enough for a Grafana page of many panels.
inline constexpr std::size_t kMaxNetworkCalls = 24;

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

  // One of kMaxNetworkCalls, if there is room, for as long as it lives.
  class Pass {
   public:
    explicit Pass(Gate& gate) : calls_(gate.calls_), granted_(++calls_ <= kMaxNetworkCalls) {}
    ~Pass() { --calls_; }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    explicit operator bool() const { return granted_; }

   private:
    std::atomic<std::size_t>& calls_;
    bool granted_;
  };

  [[nodiscard]] bool has_tls() const { return tls_; }

 private:
  const bool tls_;
  mutable std::mutex mutex_;
  std::string token_;
  std::atomic<std::size_t> calls_ = 0;
};

// Refuses a job that deletes, runs a user's program, or leaves a result on a node.
[[nodiscard]] Result<> check_only_reads(const JobRequest& request);

// Takes the same time wherever the two differ.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view secret);

[[nodiscard]] bool is_loopback(const std::string& host);  // A name or an IP address, with no brackets and no port.

}  // namespace gridfold::api
