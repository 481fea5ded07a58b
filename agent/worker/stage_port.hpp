// Where the parts of one stage's worker put their messages and effects.
#pragma once

#include "agent/worker/effects.hpp"

namespace gridfold {

struct StagePort {
  StageId stage;
  WorkerOutput& output;

  void send(NodeId to, JobBody body) const { output.messages.push_back({to, {stage, std::move(body)}}); }
  void emit(decltype(WorkerEffect::what) what) const { output.effects.push_back({stage, std::move(what)}); }
};

}  // namespace gridfold
