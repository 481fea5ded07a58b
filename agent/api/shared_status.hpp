// One status for all the callers who want it at the same time, since a large fleet's is megabytes.
#pragma once

#include <memory>
#include <mutex>

#include "agent/api/service.hpp"

namespace gridfold::api {

inline constexpr Duration kMaxSharedStatusAge = std::chrono::seconds(1);  // A later caller fetches its own.

// May be used from any thread. Keeps nothing once its callers are done.
class SharedStatus {
 public:
  [[nodiscard]] Result<std::shared_ptr<const FleetStatus>> get(Service& service);

 private:
  struct Fetch;

  std::mutex mutex_;
  std::weak_ptr<Fetch> latest_;
};

}  // namespace gridfold::api
