#include "agent/node/desk/job_orders.hpp"

#include <algorithm>
#include <tuple>

#include "agent/api/messages.hpp"
#include "agent/columns/append.hpp"
#include "agent/node/token.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// Beyond the job's --wait. Its stages must begin within this time, and may run for longer.
constexpr std::chrono::seconds kMandateLife = 24h;

constexpr Duration kCancellationPatience = 3s;  // For the nodes that do not own the job. A slower one still gets it.

// An operator can own any job, and sees no rows that it could not ask for.
Result<NodeStatus> choose_owner(const FleetStatus& fleet, bool local) {
  const auto rank = [&](const NodeStatus& node) {
    return std::tuple(node.up && node.voter && !node.cloned, node.role == "operator", node.name == fleet.self);
  };
  const NodeStatus& self = *std::ranges::find(fleet.nodes, fleet.self, &NodeStatus::name);
  if (local || self.role.empty()) return self;
  const NodeStatus& best = *std::ranges::max_element(fleet.nodes, {}, rank);
  if (std::get<0>(rank(best))) return best;
  return fail(Errc::missing_node, "no voter is up to own the job; see gridfold status");
}

Result<std::string> cancel_job(JobDesk& desk, const FleetStatus& fleet, const OwnedJobName& job) {
  const wire::DeskQuestionT question{.ask = wire::Ask::cancel, .job = job.id, .order = desk.sign([&](const Record&) {
                                       return Order{.kind = Order::Kind::cancel, .number = job.id};
                                     })};
  Result<wire::DeskAnswerT> answer;
  const auto tell_owner = [&] { answer = desk.ask_one(job.owner, question, kOwnerPatience); };
  const auto owner = std::ranges::find(fleet.nodes, job.owner, &NodeStatus::name);
  if (owner != fleet.nodes.end() && owner->role == "member" && !question.order.empty()) {
    // Every node hears of it, so that it holds whatever the member does.
    std::vector<std::string> others;
    for (const NodeStatus& node : fleet.nodes) {
      if (node.up && node.name != job.owner) others.push_back(node.name);
    }
    const std::jthread beside(tell_owner);
    std::ignore = desk.ask(others, question, kCancellationPatience);
  } else {
    tell_owner();
  }
  GRIDFOLD_TRY(answer);
  GRIDFOLD_ASSIGN(const wire::JobEntryT entry, entry_in(*answer, job));
  const bool in_time = entry.state == wire::JobState::running || entry.state == wire::JobState::cancelled;
  return job.text() + (in_time ? " is cancelled" : " had already ended");
}

}  // namespace

Result<wire::JobEntryT> entry_in(const wire::DeskAnswerT& answer, const OwnedJobName& job) {
  if (!answer.jobs.empty()) return answer.jobs.front();
  return fail(Errc::unknown_name, "{} has no job {}, or has forgotten it; see gridfold jobs", job.owner, job.text());
}

Result<JobReport> detach_job(JobDesk& desk, const FleetStatus& fleet, const JobRequest& request,
                             const std::function<Result<wire::MandateT>()>& plan, ResultSink& sink) {
  GRIDFOLD_ASSIGN(const NodeStatus owner, choose_owner(fleet, request.local));
  wire::DeskQuestionT question{.ask = wire::Ask::start, .job = request.id};
  GRIDFOLD_ASSIGN(question.request, api::to_json(api::JobCall{request}));
  if (owner.role == "member" && !request.local) {
    GRIDFOLD_ASSIGN(wire::MandateT mandate, plan());
    const WallTime expires = wall_time() + kMandateLife + std::chrono::ceil<std::chrono::seconds>(request.wait);
    mandate.expires = expires.time_since_epoch().count();
    question.order = desk.sign([&](const Record& record) {
      mandate.owner = raw(record.id_of(owner.name));
      return Order{.kind = Order::Kind::mandate, .number = request.id, .brief = pack(mandate)};
    });
  }
  // A mandate travels beside its plan in each of the job's briefs.
  if (question.request.size() + 2 * question.order.size() > kMaxMessageBytes - kMegabyte) {
    return fail(Errc::limit, "the job and its files are too large to hand over; ask without --detach");
  }
  const std::string name = OwnedJobName{owner.name, request.id}.text();
  if (const auto started = desk.ask_one(owner.name, question, kOwnerPatience); !started) {
    const bool in_doubt = started.error().code == Errc::missing_node;
    return fail(started.error().code, "{}{}", started.error().message, in_doubt ? "; it may yet run, as " + name : "");
  }
  Batch row{{{.type = Type::text}}};
  append(row.columns[0], name);
  GRIDFOLD_TRY(sink.begin({{{"job", Type::text}}, "UTC"}));
  GRIDFOLD_TRY(sink.rows(row));
  return JobReport{.result_rows = 1};
}

Result<std::string> cancel_jobs(JobDesk& desk, const FleetStatus& fleet, const std::vector<std::string>& names) {
  std::string done;
  for (const std::string& name : names) {
    const Result<std::string> line =
        OwnedJobName::parse(name).and_then([&](const OwnedJobName& job) { return cancel_job(desk, fleet, job); });
    if (!line) return fail(line.error().code, "{}{}", line.error().message, done);
    done += '\n' + *line;
  }
  if (done.empty()) return fail(Errc::usage, "name the jobs to cancel; see gridfold jobs");
  return done.substr(1);
}

}  // namespace gridfold
