#include "agent/api/shared_status.hpp"

#include <optional>

namespace gridfold::api {

struct SharedStatus::Fetch {
  Instant began = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::optional<Result<FleetStatus>> outcome;
};

Result<std::shared_ptr<const FleetStatus>> SharedStatus::get(Service& service) {
  std::unique_lock choosing(mutex_);
  std::shared_ptr<Fetch> fetch = latest_.lock();
  if (!fetch || std::chrono::steady_clock::now() - fetch->began > kMaxSharedStatusAge) {
    latest_ = fetch = std::make_shared<Fetch>();
  }
  choosing.unlock();

  const std::scoped_lock fetching(fetch->mutex);
  const Result<FleetStatus>& status = fetch->outcome ? *fetch->outcome : fetch->outcome.emplace(service.status());
  if (!status) return Failure(status.error());
  return std::shared_ptr<const FleetStatus>(fetch, &*status);
}

}  // namespace gridfold::api
