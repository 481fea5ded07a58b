// What standing jobs use of their node, from threads other than its event loop.
#pragma once

#include <algorithm>

#include "agent/node/membership.hpp"
#include "agent/node/on_loop.hpp"
#include "agent/node/standing/job_scope.hpp"
#include "agent/node/standing/standing_job.hpp"
#include "schema/desk_generated.h"
#include "schema/wire.hpp"

namespace gridfold::standing {

struct NodeMeans {
  using Abandoned = std::function<bool()>;

  EventLoop& loop;
  Membership& membership;  // Reached only through `loop`.
  Store& store;
  Service& service;
  std::function<Result<>(const TableSchema&)> agree_on;  // Records a table, or says how it clashes.
  std::function<Result<wire::MandateT>(const JobRequest&)> plan_mandate;
  std::function<void()> after_write;

  // Calls `ask(done)` on the loop, and waits for what it passes to `done`. `ask` may outlive an abandoned wait.
  template <class Answer, class Ask>
  [[nodiscard]] Result<Answer> await(const Ask& ask, const Abandoned& abandoned) const {
    auto answer = ask_loop<Result<Answer>>(loop, ask);
    while (answer.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (abandoned()) return fail(Errc::cancelled, "the agent is stopping");
    }
    return answer.get();
  }

  [[nodiscard]] Result<wire::RollT> call_roll(const wire::RollCallT& call, const Abandoned& abandoned) const {
    const auto ask = [this, bytes = pack(call)](const auto& done) { membership.call_roll(bytes, done); };
    GRIDFOLD_ASSIGN(const Bytes answer, await<Bytes>(ask, abandoned));
    GRIDFOLD_ASSIGN(wire::RollT roll, unpack<wire::RollT>(answer, "the coordinator's roll"));
    roll.now = std::clamp<std::int64_t>(roll.now, 0, kLatestTime);
    roll.marks.resize(call.tables.size());
    roll.others_marks.resize(call.tables.size());
    return roll;
  }

  // A member needs the job's `mandate`; an operator plans afresh.
  [[nodiscard]] RunJob runner(const Abandoned& abandoned, const Bytes& mandate = {}) const {
    return [=, this](JobRequest job, ResultSink& sink) {
      job.mandate = mandate;
      Result<JobReport> report = service.run(job, sink, abandoned);
      const bool may_be_stale =
          !report && (report.error().code == Errc::unknown_name || report.error().code == Errc::conflict);
      if (may_be_stale && !mandate.empty())
        report.error().message += "; if a table has changed, remove the job and add it again";
      return report;
    };
  }
};

}  // namespace gridfold::standing
