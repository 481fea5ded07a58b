// A standing job as the cluster record keeps it, under an operator's mandate, and what follows from its settings.
#pragma once

#include "agent/standing/backlog.hpp"
#include "agent/store/windowed_snapshot.hpp"
#include "coordinator/standing/rota.hpp"
#include "coordinator/trust/trust.hpp"
#include "schema/standing_generated.h"

namespace gridfold::standing {

inline constexpr std::uint32_t kStandingExtra = 1;  // Of the record: a wire::StandingJobs.
inline constexpr double kMicrocores = 1e6;          // In a core.

struct Job {
  wire::StandingJobT settings;
  Cadence cadence;
  Bytes order;        // The signed mandate.
  std::string fault;  // Why it must not run, if it must not.

  [[nodiscard]] std::string ledger() const;
  [[nodiscard]] bool names_host(const std::string& node) const;
  [[nodiscard]] bool may_run_on(const wire::RollHostT& host) const;
  [[nodiscard]] TimeWindow window_of(PeriodNumber period) const;
  [[nodiscard]] TimeWindow times_read(PeriodNumber period) const;  // With the overlap.
  [[nodiscard]] Outlook outlook_at(std::int64_t now) const;        // Only its periods.
  [[nodiscard]] Bytes watch(std::vector<PeriodNumber> edges) const;
};

[[nodiscard]] Bytes recorded_jobs(const Record& record);
[[nodiscard]] std::vector<Job> read_jobs(ByteView recorded, const Trust& trust);  // In the order of their adding.

// Those that may host a job which names none: the operators; metered ones only where all are.
[[nodiscard]] NodeNames usual_hosts(const Record& record);

// These check no signature.
[[nodiscard]] std::vector<Bytes> orders_in(ByteView recorded);
[[nodiscard]] Result<Job> unchecked_job(const Bytes& order);
[[nodiscard]] NodeNames named_hosts(ByteView recorded);

// Refuses a job whose name or table is another's.
[[nodiscard]] Result<> check_beside(const Job& job, std::span<const Job> others);

// On the coordinator: what adds the job of a signed order, or removes one. Nullopt where that is done already.
[[nodiscard]] Result<std::optional<Change>> add_job(const Bytes& order, const Trust& trust);
[[nodiscard]] std::optional<Change> remove_job(const std::string& name, const Trust& trust);

// By the method of the newest of `jobs`. `roll` has a host.
[[nodiscard]] Rota rota_of(std::span<const Job> jobs, const wire::RollT& roll);
[[nodiscard]] ChosenMethod method_of(std::span<const Job> jobs);
[[nodiscard]] std::vector<std::string> hosts_now(const Rota& rota, const wire::RollT& roll);  // Empty for none.

}  // namespace gridfold::standing
