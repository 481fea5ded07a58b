// How a node chooses among jobs, and what a job says of its place.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gridfold {

inline constexpr std::string_view kDefaultQueue = "default";
inline constexpr std::uint32_t kLowestPriority = 1;
inline constexpr std::uint32_t kDefaultPriority = 5;
inline constexpr std::uint32_t kHighestPriority = 9;
inline constexpr std::uint32_t kAllShares = 100;

struct QueueSettings {
  std::string policy = "fair";                               // One of `queue_policy_names`.
  std::map<std::string, std::uint32_t, std::less<>> shares;  // For `capacity`, in percent; each is above 0.
  bool operator==(const QueueSettings&) const = default;
};

[[nodiscard]] std::vector<std::string> queue_policy_names();

}  // namespace gridfold
