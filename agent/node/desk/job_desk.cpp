#include "agent/node/desk/job_desk.hpp"

#include <algorithm>

#include "agent/api/messages.hpp"
#include "agent/node/on_loop.hpp"
#include "schema/random.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

wire::NodeActivityT activity_of(const Worker& worker, std::uint32_t job) {
  const OverloadWatch& machine = worker.queue().machine();
  const Worker::Tasks tasks = worker.tasks_of(job);
  return {.policy = worker.queue().policy_name(),
          .cpu = machine.sample().load.cpu,
          .memory = machine.sample().load.memory,
          .disk = machine.sample().load.disk,
          .overloaded = machine.is_overloaded(),
          .overloaded_s = to_seconds(machine.overloaded_for()),
          .queued_tasks = tasks.queued,
          .running_tasks = tasks.running};
}

wire::LoggedAttempt logged_attempt(const LoggedAttempt& entry, Instant now) {
  return {raw(entry.stage),
          entry.bytes,
          to_seconds(now - entry.start),
          to_seconds(std::min(entry.end, now) - entry.start),
          raw(entry.holder),
          raw(entry.to),
          entry.task,
          entry.number,
          raw(entry.what),
          raw(entry.outcome)};
}

wire::DeskMessageT answer_message(std::uint64_t round, Result<wire::DeskAnswerT> given) {
  wire::DeskMessageT message;
  message.id = round;
  message.answer = std::make_unique<wire::DeskAnswerT>();
  if (given) {
    *message.answer = std::move(*given);
  } else {
    message.answer->error = given.error().message;
    message.answer->error_code = raw(given.error().code);
  }
  return message;
}

void keep_newest(std::vector<wire::LoggedAttempt>& attempts, std::size_t limit) {
  if (attempts.size() <= limit) return;
  attempts = std::vector(attempts.end() - static_cast<std::ptrdiff_t>(limit), attempts.end());
}

}  // namespace

DeskAnswers JobDesk::ask(const std::vector<std::string>& nodes, const wire::DeskQuestionT& question,
                         Duration patience) {
  const std::uint64_t id = random_id();
  std::unique_lock lock(mutex_);
  const Round& round = rounds_[id];
  loop_.post([=, this] { send_round(id, nodes, question); });
  answered_.wait_for(lock, patience, [&] { return round.sent && round.awaited.empty(); });
  return std::move(rounds_.extract(id).mapped().answers);
}

Result<wire::DeskAnswerT> JobDesk::ask_one(const std::string& node, const wire::DeskQuestionT& question,
                                           Duration patience) {
  DeskAnswers answers = ask({node}, question, patience);
  if (answers.by_node.empty()) {
    const bool is_known = std::ranges::any_of(answers.names, [&](const auto& named) { return named.second == node; });
    if (!is_known) return fail(Errc::unknown_name, "there is no node {}; see gridfold jobs", node);
    return fail(Errc::missing_node, "{}, the job's owner, does not answer; see gridfold status", node);
  }
  wire::DeskAnswerT& answer = answers.by_node.begin()->second;
  if (!answer.error.empty()) return fail(Errc{answer.error_code}, "on {}: {}", node, answer.error);
  return std::move(answer);
}

Roster JobDesk::recorded_roster() {
  if (membership_ == nullptr) return Roster::alone(self_.name);
  return on_loop<Roster>(loop_, [this](const auto& done) { done(Roster::of(membership_->record(), self_.id, {})); });
}

Roster JobDesk::roster() {
  if (membership_ == nullptr) return Roster::alone(self_.name);
  return on_loop<Roster>(loop_, [this](const auto& done) {
    membership_->available_members(
        [this, done](const std::set<NodeId>& up) { done(Roster::of(membership_->record(), self_.id, up)); });
  });
}

Bytes JobDesk::sign(const std::function<Order(const Record&)>& order) {
  if (membership_ == nullptr) return {};
  return on_loop<Bytes>(loop_, [&](const auto& done) {
    const Trust& trust = membership_->trust();
    done(trust.record().members.at(self_.id).operates() ? trust.sign(order(trust.record())) : Bytes());
  });
}

void JobDesk::send_round(std::uint64_t id, const std::vector<std::string>& nodes, const wire::DeskQuestionT& question) {
  Round round{.answers = {.names = {{self_.id, self_.name}}}, .limit = question.limit, .sent = true};
  for (NodeId node{1}; membership_ != nullptr && node <= membership_->record().last_id();
       node = NodeId{raw(node) + 1}) {
    round.answers.names[node] = name_of(node);
  }
  for (const std::string& name : nodes) {
    const NodeId node = name == self_.name ? self_.id : membership_ ? membership_->record().id_of(name) : NodeId{};
    if (node != NodeId{}) round.awaited[node] = name;
  }
  {
    const std::scoped_lock lock(mutex_);
    if (!rounds_.contains(id)) return;
    rounds_[id] = round;
  }
  answered_.notify_all();
  wire::DeskMessageT message;
  message.id = id;
  message.question = std::make_unique<wire::DeskQuestionT>(question);
  const Bytes bytes = pack(message);
  for (const auto& [node, name] : round.awaited) {
    if (node == self_.id) {
      reply(node, id, question);
    } else {
      membership_->network().send(node, Topic::desk, reliable_lane(bytes), bytes, nullptr);
    }
  }
}

void JobDesk::on_message(NodeId from, ByteView bytes) {
  if (auto message = unpack<wire::DeskMessageT>(bytes, "a question about jobs")) take(from, std::move(*message));
}

void JobDesk::take(NodeId from, wire::DeskMessageT message) {
  if (message.question) return reply(from, message.id, *message.question);
  const std::scoped_lock lock(mutex_);
  const auto round = rounds_.find(message.id);
  if (round == rounds_.end() || !message.answer) return;
  if (const auto asked = round->second.awaited.extract(from)) {
    keep_newest(message.answer->attempts, round->second.limit);
    round->second.answers.by_node[asked.mapped()] = std::move(*message.answer);
  }
  answered_.notify_all();
}

// A short answer overtakes the bytes of jobs, so that none holds up its own cancellation.
void JobDesk::reply(NodeId to, std::uint64_t round, const wire::DeskQuestionT& question) {
  if (to == self_.id) return take(to, answer_message(round, answer(to, question)));
  Network& network = membership_->network();
  const Instant now = EventLoop::now();
  for (const Ticket late : pace_.take_late(to, now)) network.cancel(to, late);
  Bytes bytes = pack(answer_message(round, check_may_ask(to, question).and_then([&] { return answer(to, question); })));
  const Lane lane = reliable_lane(bytes);
  if (lane == Lane::control || question.ask == wire::Ask::result) {
    network.send(to, Topic::desk, lane, std::move(bytes), nullptr);
  } else if (pace_.rests(to, now)) {
    const Failure slow = fail(Errc::limit, "its link is too slow for so long an answer");
    network.send(to, Topic::desk, Lane::control, pack(answer_message(round, slow)), nullptr);
  } else {
    const auto on_settled = [=, this] { pace_.on_settled(to, round); };
    pace_.on_sent(to, round, network.send(to, Topic::desk, lane, std::move(bytes), on_settled), now);
  }
}

Result<> JobDesk::check_may_ask(NodeId from, const wire::DeskQuestionT& question) const {
  if (!membership_->record().members.at(from).operates()) {
    return fail(Errc::bad_input, "{} is a member, and only an operator may ask other nodes about jobs", name_of(from));
  }
  const Allowance allowance = membership_->allowance().value_or(Allowance{});
  const bool is_of_one_job =
      question.ask == wire::Ask::cancel || (question.ask == wire::Ask::jobs && question.job != 0);
  if (allowance.exhausted && !is_of_one_job) return fail(Errc::limit, "it is {}", describe(allowance));
  return {};
}

Result<wire::DeskAnswerT> JobDesk::answer(NodeId from, const wire::DeskQuestionT& question) {
  const Worker& worker = host_.worker();
  wire::DeskAnswerT answer;
  switch (question.ask) {
    case wire::Ask::start:
      GRIDFOLD_TRY(start(from, question));
      return answer;
    case wire::Ask::cancel:
      GRIDFOLD_TRY(cancel(from, question));
      answer.jobs = book_.entries(question.job);
      if (!answer.jobs.empty() && has_result(answer.jobs.front())) detached_->remove(question.job);
      return answer;
    case wire::Ask::jobs:
      answer.jobs = book_.entries(question.job);
      return answer;
    case wire::Ask::activity:
      answer.activity = std::make_unique<wire::NodeActivityT>(activity_of(worker, question.job));
      return answer;
    case wire::Ask::attempts:
      for (const LoggedAttempt& entry : worker.attempts().of_job(question.job)) {
        answer.attempts.push_back(logged_attempt(entry, EventLoop::now()));
      }
      keep_newest(answer.attempts, question.limit);
      return answer;
    case wire::Ask::lessons:
      for (const Lesson& lesson : worker.queue().lessons()) {
        answer.lessons.push_back({{}, lesson.attribute, lesson.value, lesson.good, lesson.overloaded, lesson.chance});
      }
      return answer;
    case wire::Ask::result:
      if (detached_ == nullptr) break;
      GRIDFOLD_ASSIGN(answer.result, detached_->read(question.job, question.offset));
      return answer;
  }
  return fail(Errc::unsupported, "this needs a newer gridfold, or a running agent");
}

Result<> JobDesk::start(NodeId from, const wire::DeskQuestionT& question) {
  if (detached_ == nullptr) return fail(Errc::usage, "a detached job needs a running agent; start gridfold agent");
  GRIDFOLD_ASSIGN(api::JobCall call, api::parse_call<api::JobCall>(question.request));
  call.request.id = std::max(question.job, 1U);
  call.request.detach = true;
  call.request.mandate = question.order;
  if (membership_ != nullptr) membership_->audit(from, "detached " + OwnedJobName{self_.name, question.job}.text());
  return detached_->start(call.request, name_of(from));
}

// Whoever can open this node's socket may end the jobs that it owns.
Result<> JobDesk::cancel(NodeId from, const wire::DeskQuestionT& question) {
  if (from != self_.id || !question.order.empty()) GRIDFOLD_TRY(host_.take_cancellation(question.job, question.order));
  if (book_.cancel(question.job, name_of(from)) && membership_ != nullptr) {
    membership_->audit(from, "cancelled " + OwnedJobName{self_.name, question.job}.text());
  }
  return {};
}

std::string JobDesk::name_of(NodeId node) const {
  return membership_ != nullptr ? membership_->record().name_of(node) : self_.name;
}

}  // namespace gridfold
