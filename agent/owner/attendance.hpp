// Where each member stands in one stage, over all its runs: asked, to be asked again, or given up.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/owner/coverage_book.hpp"

namespace gridfold {

// A node whose work is lost this often in one stage counts as missing, though it answers.
inline constexpr std::uint32_t kMaxSetbacks = 4;

// After so many, no task moves and no reducer is used, so that the stage needs no link between peers.
inline constexpr std::uint32_t kSetbacksBeforePlain = 2;

struct Absence {
  std::string how;  // Follows "n2 is".
  Instant heard{};
  bool is_there = false;  // It has said so itself, and will answer in time.
};

class Attendance {
 public:
  // Who is to be asked in a new run.
  struct Call {
    std::set<NodeId> nodes;
    bool plain = false;
  };

  Attendance(const StageOrder& order, Instant now);

  // One that is never `asked`, as when it joined after the first run began, is no part of the answer.
  void enrol(NodeId node, const std::string& name, bool asked);
  [[nodiscard]] std::string name_of(NodeId node) const;

  // None of the node's work in a run counts. Without an `absence` it is thought to be there.
  void drop(NodeId node, std::optional<Absence> absence, Instant now);

  void forget(NodeId former_member) { members_.erase(former_member); }

  // Output has been merged for good.
  void credit(const wire::CoverageT& coverage);
  void note_holdings(NodeId node, const Holdings& holdings) { members_[node].holdings = holdings; }

  // Nothing that was merged counts any more.
  void start_over();

  // Those that a run of all must not ask, for now or for good.
  [[nodiscard]] std::set<NodeId> left_out() const;
  [[nodiscard]] bool has_started_over_often() const { return starts_over_ >= kSetbacksBeforePlain; }

  // When some node is next to be asked again; kNever where none is.
  [[nodiscard]] Instant next_call() const { return next_call_; }
  [[nodiscard]] Call call();

  [[nodiscard]] Instant deadline() const { return deadline_; }
  [[nodiscard]] bool misses_any() const { return misses_any_; }
  [[nodiscard]] Error refusal() const;  // Names the missing nodes.
  [[nodiscard]] JobReport report() const;

 private:
  enum class Standing : std::uint8_t { helping, asked, due, missing };
  struct Member {
    std::string name;
    Standing standing = Standing::helping;
    std::optional<Absence> absence;  // Since it last answered.
    std::uint32_t setbacks = 0;
    NodeShare share;
    Holdings holdings;
  };

  Instant began_;
  Instant deadline_;
  std::map<NodeId, Member> members_;
  Instant next_call_ = kNever;
  bool misses_any_ = false;
  std::uint32_t starts_over_ = 0;
  JobReport totals_;
};

}  // namespace gridfold
