#include "agent/node/desk/job_orders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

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
constexpr Duration kEndingPollGap = 100ms;      // A job's driver looks about as often.
constexpr int kEndingPolls = 10;
constexpr std::size_t kMaxNamedWitnesses = 10;

// A job may still finish in the moment before its driver looks.
Result<wire::JobEntryT> cancel_at_owner(JobDesk& desk, const OwnedJobName& job, const wire::DeskQuestionT& question) {
  for (int polls = 0;; ++polls) {
    GRIDFOLD_ASSIGN(const wire::DeskAnswerT answer, desk.ask_one(job.owner, question, kOwnerPatience));
    GRIDFOLD_ASSIGN(wire::JobEntryT entry, entry_in(answer, job));
    if (entry.state != wire::JobState::running || polls == kEndingPolls) return entry;
    std::this_thread::sleep_for(kEndingPollGap);
  }
}

// Gives a line that names those that did not confirm it, if any.
std::string tell_witnesses(JobDesk& desk, std::vector<std::string> nodes, const wire::DeskQuestionT& question) {
  const DeskAnswers answers = desk.ask(nodes, question, kCancellationPatience);
  std::erase_if(nodes, [&](const std::string& node) {
    return answers.by_node.contains(node) && answers.by_node.at(node).error.empty();
  });
  if (nodes.empty()) return "";
  const std::size_t named = std::min(nodes.size(), kMaxNamedWitnesses);
  return fmt::format("\nnot confirmed by {}{}, which may still run its tasks; cancel it again once they are up",
                     fmt::join(std::span(nodes).first(named), ", "),
                     named < nodes.size() ? fmt::format(" and {} more", nodes.size() - named) : "");
}

Result<std::string> cancel_job(JobDesk& desk, const OwnedJobName& job) {
  const wire::DeskQuestionT question{.ask = wire::Ask::cancel, .job = job.id, .order = desk.sign([&](const Record&) {
                                       return Order{.kind = Order::Kind::cancel, .number = job.id};
                                     })};
  auto doubt = std::async(std::launch::async, tell_witnesses, std::ref(desk),
                          desk.recorded_roster().witnesses_against(job.owner), std::cref(question));
  const Result<wire::JobEntryT> entry = cancel_at_owner(desk, job, question);
  if (!entry) return fail(entry.error().code, "{}{}", entry.error().message, doubt.get());
  const bool in_time = entry->state == wire::JobState::running || entry->state == wire::JobState::cancelled;
  return fmt::format("{} {}{}{}", job.text(), in_time ? "is cancelled" : "had already ended",
                     has_result(*entry) ? ", and its result is now removed" : "", doubt.get());
}

}  // namespace

Result<wire::JobEntryT> entry_in(const wire::DeskAnswerT& answer, const OwnedJobName& job) {
  if (!answer.jobs.empty()) return answer.jobs.front();
  return fail(Errc::unknown_name, "{} has no job {}, or has forgotten it; see gridfold jobs", job.owner, job.text());
}

Result<JobReport> detach_job(JobDesk& desk, const JobRequest& request,
                             const std::function<Result<wire::MandateT>()>& plan, ResultSink& sink) {
  GRIDFOLD_ASSIGN(const RosterNode owner, request.local ? desk.recorded_roster().self : desk.roster().choose_owner());
  wire::DeskQuestionT question{.ask = wire::Ask::start, .job = request.id};
  GRIDFOLD_ASSIGN(question.request, api::to_json(api::JobCall{request}));
  if (owner.role == MemberRole::member && !request.local) {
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

Result<std::string> cancel_jobs(JobDesk& desk, const std::vector<std::string>& names) {
  std::string done;
  for (const std::string& name : names) {
    const Result<std::string> line =
        OwnedJobName::parse(name).and_then([&](const OwnedJobName& job) { return cancel_job(desk, job); });
    if (!line) return fail(line.error().code, "{}{}", line.error().message, done);
    done += '\n' + *line;
  }
  if (done.empty()) return fail(Errc::usage, "name the jobs to cancel; see gridfold jobs");
  return done.substr(1);
}

}  // namespace gridfold
