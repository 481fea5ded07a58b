#include "agent/node/desk/inquiries.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <thread>

#include "agent/api/result_frames.hpp"
#include "agent/columns/append.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/node/desk/job_orders.hpp"
#include "agent/node/desk/result_tally.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMaxResultPollGap = 1s;
constexpr int kMaxResultSilences = 3;  // In a row, of an owner that has answered before.

// A few MB of JSON, and more than a chart can draw. Each node has an equal part, for its newest.
constexpr std::size_t kMaxShownAttempts = 20'000;

constexpr std::array<std::string_view, 4> kJobStateNames{"running", "done", "failed", "cancelled"};
constexpr std::array<std::string_view, 4> kAttemptKindNames{"own", "backup", "input", "partial"};
constexpr std::array<std::string_view, 4> kAttemptOutcomeNames{"running", "done", "failed", "dropped"};

std::string_view word_for(std::span<const std::string_view> words, std::uint8_t number) {
  return number < words.size() ? words[number] : "unknown";
}

double rounded(double value, double steps) { return std::round(value * steps) / steps; }

class InquiryTable {
 public:
  explicit InquiryTable(std::vector<Field> fields) : fields_(std::move(fields)) {
    for (const Field& field : fields_) rows_.columns.push_back({.type = field.type});
  }

  // A cell for each field. An empty text is NULL.
  template <class... Cells>
  void add(const Cells&... cells) {
    auto column = rows_.columns.begin();
    (put(*column++, cells), ...);
  }

  Result<JobReport> send(const std::vector<MissingNode>& missing, ResultSink& sink) const {
    GRIDFOLD_TRY(sink.begin({fields_, "UTC", missing}));
    GRIDFOLD_TRY(sink.rows(rows_));
    return JobReport{.result_rows = rows_.rows(), .missing = missing};
  }

 private:
  static void put(Column& column, std::string_view text) { text.empty() ? append_null(column) : append(column, text); }
  static void put(Column& column, double value) { append(column, value); }
  static void put(Column& column, std::integral auto value) { append(column, static_cast<std::int64_t>(value)); }
  template <class Value>
  static void put(Column& column, const std::optional<Value>& value) {
    value ? put(column, *value) : append_null(column);
  }

  std::vector<Field> fields_;
  Batch rows_;
};

class Inquirer {
 public:
  Inquirer(JobDesk& desk, OwnedJobName job, bool with_metered, ResultSink& sink, const std::function<bool()>& abandoned)
      : desk_(desk), job_(std::move(job)), with_metered_(with_metered), sink_(sink), abandoned_(abandoned) {}

  Result<JobReport> jobs() {
    std::vector<std::pair<OwnedJobName, wire::JobEntryT>> jobs;
    if (job_.id != 0) {
      GRIDFOLD_ASSIGN(wire::JobEntryT own, entry());
      jobs.emplace_back(job_, std::move(own));
    } else {
      const DeskAnswers answers = ask_all(wire::Ask::jobs, [](const RosterNode& node) {
        return node.voter || node.role == MemberRole::operator_node || (node.role == MemberRole::client && node.up);
      });
      for (const auto& [owner, answer] : answers.by_node) {
        for (const wire::JobEntryT& own : answer.jobs) jobs.emplace_back(OwnedJobName{owner, own.id}, own);
      }
    }
    std::ranges::sort(jobs, {}, [](const auto& job) { return job.second.started; });
    InquiryTable table({{"job", Type::text},
                        {"state", Type::text},
                        {"started", Type::timestamp},
                        {"seconds", Type::real},
                        {"rows", Type::integer},
                        {"queue", Type::text},
                        {"priority", Type::integer},
                        {"asked_by", Type::text},
                        {"detached", Type::boolean},
                        {"request", Type::text},
                        {"error", Type::text}});
    for (const auto& [name, job] : jobs) {
      table.add(name.text(), word_for(kJobStateNames, raw(job.state)), job.started / kNanosPerSecond * kNanosPerSecond,
                rounded(job.seconds, 1e3), job.state == wire::JobState::done ? std::optional(job.rows) : std::nullopt,
                job.queue, job.priority, job.asked_by, job.detached, job.request, job.error);
    }
    return table.send(missing_, sink_);
  }

  Result<JobReport> nodes() {
    if (job_.id != 0) GRIDFOLD_TRY(entry());
    InquiryTable table({{"node", Type::text},
                        {"queued_tasks", Type::integer},
                        {"running_tasks", Type::integer},
                        {"policy", Type::text},
                        {"cpu", Type::real},
                        {"memory", Type::real},
                        {"disk", Type::real},
                        {"overloaded", Type::boolean},
                        {"overloaded_s", Type::real}});
    const DeskAnswers answers = ask_all(wire::Ask::activity, computes);
    for (const auto& [node, answer] : answers.by_node) {
      if (!answer.activity) continue;
      const wire::NodeActivityT& now = *answer.activity;
      table.add(node, now.queued_tasks, now.running_tasks, now.policy, rounded(now.cpu, 100), rounded(now.memory, 100),
                rounded(now.disk, 100), now.overloaded, rounded(now.overloaded_s, 10));
    }
    return table.send(missing_, sink_);
  }

  // Nodes say how long ago each began, and times count from the first, so no wall clock is trusted.
  Result<JobReport> attempts() {
    GRIDFOLD_TRY(entry());
    DeskAnswers answers = ask_all(wire::Ask::attempts, computes);
    std::vector<std::pair<std::string_view, const wire::LoggedAttempt*>> all;
    for (const auto& [node, answer] : answers.by_node) {
      for (const wire::LoggedAttempt& attempt : answer.attempts) {
        if (std::isfinite(attempt.started_ago_s())) all.emplace_back(node, &attempt);
      }
    }
    std::ranges::sort(all, {}, [](const auto& one) { return -one.second->started_ago_s(); });
    const double first_ago_s = all.empty() ? 0 : all.front().second->started_ago_s();
    InquiryTable table({{"node", Type::text},
                        {"stage", Type::integer},
                        {"what", Type::text},
                        {"holder", Type::text},
                        {"task", Type::integer},
                        {"attempt", Type::integer},
                        {"to", Type::text},
                        {"bytes", Type::integer},
                        {"start_s", Type::real},
                        {"end_s", Type::real},
                        {"outcome", Type::text}});
    std::map<std::uint64_t, std::size_t> stages;
    for (const auto& [node, one] : all) {
      const double start = first_ago_s - one->started_ago_s();
      const bool of_task = one->number() != 0;
      const std::string_view holder = one->holder() != 0 ? answers.names[NodeId{one->holder()}] : node;
      const bool is_borrowed = one->what() == raw(LoggedAttempt::What::task) && holder != node;
      table.add(node, stages.try_emplace(one->stage(), stages.size() + 1).first->second,
                is_borrowed ? "borrowed" : word_for(kAttemptKindNames, one->what()), of_task ? holder : "",
                of_task ? std::optional(one->task()) : std::nullopt,
                of_task ? std::optional(one->number()) : std::nullopt, answers.names[NodeId{one->to()}], one->bytes(),
                rounded(start, 1e6), rounded(start + one->seconds(), 1e6),
                word_for(kAttemptOutcomeNames, one->outcome()));
    }
    return table.send(missing_, sink_);
  }

  Result<JobReport> learned() {
    InquiryTable table({{"node", Type::text},
                        {"attribute", Type::text},
                        {"value", Type::text},
                        {"good", Type::real},
                        {"overloaded", Type::real},
                        {"chance", Type::real}});
    const DeskAnswers answers = ask_all(wire::Ask::lessons, computes);
    for (const auto& [node, answer] : answers.by_node) {
      for (const wire::LessonT& lesson : answer.lessons) {
        table.add(node, lesson.attribute, lesson.value, rounded(lesson.good, 10), rounded(lesson.overloaded, 10),
                  rounded(lesson.chance, 100));
      }
    }
    return table.send(missing_, sink_);
  }

  Result<JobReport> result() {
    GRIDFOLD_ASSIGN(const wire::JobEntryT job, await_result());
    ResultTally tally;
    Bytes chunk;
    ByteView rest;
    const auto source = [&](std::span<char> buffer) -> Result<std::size_t> {
      if (rest.empty()) {
        if (abandoned_()) return nobody_waits();
        GRIDFOLD_ASSIGN(auto answer, ask_owner({.ask = wire::Ask::result, .job = job_.id, .offset = tally.bytes()}));
        rest = chunk = std::move(answer.result);
        tally.add(chunk.data(), chunk.size());
        if (tally.bytes() >= job.result_bytes && tally.hash() != job.result_hash) {
          return fail(Errc::corrupt, "the result is damaged on {}; run the job again", job_.owner);
        }
      }
      const std::size_t count = std::min(buffer.size(), rest.size());
      std::ranges::copy(rest.first(count), reinterpret_cast<std::uint8_t*>(buffer.data()));
      rest = rest.subspan(count);
      return count;
    };
    return api::read_frames(source, sink_, kMaxStoredFrameBytes);
  }

 private:
  static bool computes(const RosterNode& node) { return node.role != MemberRole::client; }
  static Failure nobody_waits() { return fail(Errc::cancelled, "nobody waits for the result"); }

  Result<wire::DeskAnswerT> ask_owner(const wire::DeskQuestionT& question) {
    for (int tries = owner_has_answered_ ? kMaxResultSilences : 1;;) {
      Result<wire::DeskAnswerT> answer = desk_.ask_one(job_.owner, question, kOwnerPatience);
      owner_has_answered_ |= answer.has_value();
      if (answer || answer.error().code != Errc::missing_node || --tries == 0 || abandoned_()) return answer;
    }
  }

  Result<wire::JobEntryT> entry() {
    if (job_.id == 0) return fail(Errc::usage, "name a job; see gridfold jobs");
    GRIDFOLD_ASSIGN(const auto answer, ask_owner({.ask = wire::Ask::jobs, .job = job_.id}));
    return entry_in(answer, job_);
  }

  Result<wire::JobEntryT> await_result() {
    for (Duration gap = 10ms; !abandoned_(); gap = std::min(2 * gap, kMaxResultPollGap)) {
      GRIDFOLD_ASSIGN(wire::JobEntryT job, entry());
      if (!job.detached) return fail(Errc::usage, "{} was not detached, so its result is not kept", job_.text());
      if (job.state == wire::JobState::done) return job;
      if (job.state != wire::JobState::running) return fail(Errc{job.error_code}, "{}", job.error);
      std::this_thread::sleep_for(gap);
    }
    return nobody_waits();
  }

  DeskAnswers ask_all(wire::Ask ask, bool (*is_wanted)(const RosterNode&)) {
    const Roster roster = desk_.roster();
    auto [asked, missing] = roster.call(is_wanted, with_metered_);
    if (ask == wire::Ask::jobs && !is_wanted(roster.self)) asked.push_back(roster.self.name);
    const auto limit = static_cast<std::uint32_t>(kMaxShownAttempts / std::max<std::size_t>(asked.size(), 1));
    const std::string since = timestamp_text(wall_clock_now() / kNanosPerSecond * kNanosPerSecond);
    DeskAnswers answers = desk_.ask(asked, {.ask = ask, .job = job_.id, .limit = limit}, kRoundPatience);
    for (const std::string& name : asked) {
      const auto answer = answers.by_node.find(name);
      if (answer == answers.by_node.end() || !answer->second.error.empty()) missing.push_back(name);
    }
    for (const std::string& name : missing) missing_.push_back({.name = name, .since = since});
    return answers;
  }

  JobDesk& desk_;
  OwnedJobName job_;
  bool with_metered_;
  ResultSink& sink_;
  const std::function<bool()>& abandoned_;
  bool owner_has_answered_ = false;
  std::vector<MissingNode> missing_;
};

}  // namespace

Result<JobReport> answer_inquiry(JobDesk& desk, const Inquiry& inquiry, ResultSink& sink,
                                 const std::function<bool()>& abandoned) {
  GRIDFOLD_ASSIGN(OwnedJobName job, inquiry.job.empty() ? OwnedJobName() : OwnedJobName::parse(inquiry.job));
  Inquirer inquirer(desk, std::move(job), inquiry.metered, sink, abandoned);
  if (inquiry.about == "jobs") return inquirer.jobs();
  if (inquiry.about == "nodes") return inquirer.nodes();
  if (inquiry.about == "attempts") return inquirer.attempts();
  if (inquiry.about == "learned") return inquirer.learned();
  if (inquiry.about == "result") return inquirer.result();
  return fail(Errc::usage, "one can ask about jobs, nodes, attempts, learned and result, not about {}", inquiry.about);
}

}  // namespace gridfold
