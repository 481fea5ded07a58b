#include "agent/node/desk/job_desk.hpp"

#include <algorithm>
#include <future>
#include <tuple>

#include "agent/api/messages.hpp"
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

Bytes JobDesk::sign(const std::function<Order(const Record&)>& order) {
  if (membership_ == nullptr) return {};
  const auto signature = std::make_shared<std::promise<Bytes>>();
  std::future<Bytes> done = signature->get_future();
  loop_.post([&, signature] {
    const Trust& trust = membership_->trust();
    signature->set_value(trust.record().members.at(self_.id).operates() ? trust.sign(order(trust.record())) : Bytes());
  });
  return done.get();
}

void JobDesk::send_round(std::uint64_t id, const std::vector<std::string>& nodes, const wire::DeskQuestionT& question) {
  Round round{.answers = {.names = {{self_.id, self_.name}}}, .sent = true};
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
  for (const auto& [node, name] : round.awaited) send(node, message);
}

void JobDesk::send(NodeId to, const wire::DeskMessageT& message) {
  if (to == self_.id) return take(to, message);
  membership_->network().send(to, Topic::desk, Lane::bulk, pack(message), nullptr);
}

void JobDesk::on_message(NodeId from, ByteView bytes) {
  if (auto message = unpack<wire::DeskMessageT>(bytes, "a question about jobs")) take(from, std::move(*message));
}

void JobDesk::take(NodeId from, wire::DeskMessageT message) {
  if (const auto question = std::move(message.question)) {
    Result<wire::DeskAnswerT> given = answer(from, *question);
    message.answer = std::make_unique<wire::DeskAnswerT>(given ? std::move(*given) : wire::DeskAnswerT());
    if (!given)
      std::tie(message.answer->error, message.answer->error_code) =
          std::pair(given.error().message, raw(given.error().code));
    return send(from, message);
  }
  const std::scoped_lock lock(mutex_);
  const auto round = rounds_.find(message.id);
  if (round == rounds_.end() || !message.answer) return;
  if (const auto asked = round->second.awaited.extract(from)) {
    round->second.answers.by_node[asked.mapped()] = std::move(*message.answer);
  }
  answered_.notify_all();
}

Result<wire::DeskAnswerT> JobDesk::answer(NodeId from, const wire::DeskQuestionT& question) {
  if (from != self_.id && !membership_->record().members.at(from).operates()) {
    return fail(Errc::bad_input, "{} is a member, and only an operator may ask other nodes about jobs", name_of(from));
  }
  const Worker& worker = host_.worker();
  wire::DeskAnswerT answer;
  switch (question.ask) {
    case wire::Ask::start:
      GRIDFOLD_TRY(start(from, question));
      return answer;
    case wire::Ask::cancel:
      GRIDFOLD_TRY(cancel(from, question));
      [[fallthrough]];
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
  if (from != self_.id || !question.order.empty()) {
    GRIDFOLD_ASSIGN(const std::uint32_t job, host_.take_cancellation(question.order));
    if (job != question.job) return fail(Errc::bad_input, "the signature is for another job");
  }
  if (book_.cancel(question.job, name_of(from)) && membership_ != nullptr) {
    membership_->audit(from, "cancelled " + OwnedJobName{self_.name, question.job}.text());
  }
  return {};
}

std::string JobDesk::name_of(NodeId node) const {
  return membership_ != nullptr ? membership_->record().name_of(node) : self_.name;
}

}  // namespace gridfold
