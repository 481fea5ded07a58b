#include "coordinator/standing/method.hpp"

#include <algorithm>

#include "schema/text.hpp"

namespace gridfold::standing {

double Problem::mean_load() const {
  double total = 0;
  for (const Reservation& reservation : reservations) total += reservation.load();
  return total / static_cast<double>(capacities.size());
}

double Problem::bound() const {
  double most = mean_load();
  for (const Reservation& reservation : reservations) most = std::max(most, reservation.load());
  return most;
}

std::string ChosenMethod::text() const {
  return method == &kPrepartition ? fmt::format("{}:k={}", method->name, fineness) : std::string(method->name);
}

Result<ChosenMethod> find_method(std::string_view text) {
  std::vector<std::string> names;
  for (const Method* method : {&kPrepartition, &kRoundRobin, &kLargestFirst, &kReactive}) {
    if (text.empty() || text == method->name) return ChosenMethod{method};
    names.emplace_back(method->name);
  }
  for (ChosenMethod chosen{&kPrepartition, 1}; chosen.fineness <= kMaxFineness; ++chosen.fineness) {
    if (text == chosen.text()) return chosen;
  }
  if (text.starts_with(kPrepartition.name)) {
    return fail(Errc::usage, "write prepartition:k=N, with N from 1 to {}", kMaxFineness);
  }
  return fail(Errc::usage, "there is no method {}; {}", text, suggest(text, names, "methods"));
}

}  // namespace gridfold::standing
