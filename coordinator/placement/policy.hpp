// Placement policies: each reads a view of one stage and says which queued tasks should change node.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/placement/matrix.hpp"
#include "coordinator/placement/stage_view.hpp"
#include "registry/placement.hpp"
#include "schema/result.hpp"

namespace gridfold {

// `from` and `to` index StageView::nodes.
struct Move {
  std::size_t from = 0;
  std::size_t to = 0;
  std::uint32_t count = 1;
  bool operator==(const Move&) const = default;
};

// What may follow a policy's name, as in "nearest-backlog:m=0.3,t=0.5,speculate=off".
struct PolicyOptions {
  bool speculate = false;
  double longest_share = 0.3;          // m: the share of the donors that count as having long backlogs.
  std::optional<double> near_seconds;  // t: a transfer that takes longer is far. By default the median.
};

enum class Speculation : std::uint8_t { never, off_by_default, on_by_default };

struct Policy {
  std::string_view name;

  // The moves to start now; the policy is asked again whenever the view changes. It keeps no state and reads no clock,
  // so the same view gives the same moves. The view is its own to book moves in.
  std::vector<Move> (*plan)(StageView view, const PolicyOptions& options);

  Speculation speculation = Speculation::off_by_default;
  Heuristic heuristic = nullptr;  // What a batch policy plans with.
};

struct ChosenPolicy {
  const Policy* policy = nullptr;
  PolicyOptions options;
  std::string text;  // The name and the options as given, which `find_policy` reads back.

  [[nodiscard]] std::vector<Move> plan(StageView view) const { return policy->plan(std::move(view), options); }
};

// Reads "NAME" or "NAME:OPTION=VALUE,...". An empty name means the default policy. Errc::usage says what is wrong.
[[nodiscard]] Result<ChosenPolicy> find_policy(std::string_view text);
[[nodiscard]] std::vector<std::string> policy_names();

}  // namespace gridfold
