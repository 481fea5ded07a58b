#include "agent/programs/program_host.hpp"

#include <algorithm>

namespace gridfold {

bool ProgramHost::weigh(const void* run, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  charge_.set(charge_.bytes() + bytes - std::exchange(weights_[run], bytes));
  if (bytes == 0) weights_.erase(run);
  return charge_.bytes() <= memory_allowance() ||
         std::ranges::any_of(weights_, [&](const auto& other) { return other.second > bytes; });
}

}  // namespace gridfold
