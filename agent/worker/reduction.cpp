#include "agent/worker/reduction.hpp"

#include <algorithm>
#include <iterator>

namespace gridfold {

void Reduction::on_route(const wire::RouteT& route) {
  route_ = route;
  advance();
}

void Reduction::on_partial(NodeId from, wire::PartialT partial) {
  if (state_ == State::leaving || state_ == State::done || !streams_.enter(from, partial)) return;
  unmerged_bytes_ += partial.piece.size();
  if (unmerged_bytes_ > kMaxUnmergedBytes) {
    state_ = State::done;
    unmerged_.clear();
    return;
  }
  if (!partial.piece.empty()) unmerged_.push_back(std::move(partial.piece));
  if (!partial.coverages.empty()) ++partials_ended_;
  std::ranges::move(partial.coverages, std::back_inserter(coverages_));
  advance();
}

void Reduction::on_merged() {
  if (state_ == State::merging) state_ = State::waiting;
  advance();
}

void Reduction::advance() {
  if (state_ != State::waiting) return;
  if (!unmerged_.empty()) {
    state_ = State::merging;
    unmerged_bytes_ = 0;
    port_.emit(effect::Merge{wave_, std::exchange(unmerged_, {})});
  } else if (route_ && partials_ended_ == route_->partials_expected && streams_.all_ended()) {
    state_ = State::leaving;
    port_.emit(effect::Drain{.wave = wave_});
  }
}

void Reduction::on_drained() {
  wire::PartialT head;
  head.wave = raw(wave_);
  head.merged = true;
  head.coverages = std::move(coverages_);
  port_.emit(effect::Send{wave_, std::move(head), {{route_->parent, kAllParts}}});
}

}  // namespace gridfold
