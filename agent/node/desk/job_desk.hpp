// Carries an operator's questions about jobs straight to the nodes that know, and answers those that come here.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "agent/node/desk/answer_pace.hpp"
#include "agent/node/desk/detached_jobs.hpp"
#include "agent/node/desk/roster.hpp"
#include "agent/node/jobs/job_host.hpp"
#include "coordinator/trust/order.hpp"

namespace gridfold {

struct DeskAnswers {
  std::map<std::string, wire::DeskAnswerT> by_node;
  std::map<NodeId, std::string> names;  // Of all who are or were members.
};

class JobDesk {
 public:
  // All outlive it. `membership` is null outside a cluster, and `detached` outside an agent.
  JobDesk(EventLoop& loop, Membership* membership, NamedNode self, JobHost& host, JobBook& book, DetachedJobs* detached)
      : loop_(loop), membership_(membership), self_(std::move(self)), host_(host), book_(book), detached_(detached) {}

  // These block, on any thread but the loop's. A node that is silent for `patience` is left out.
  [[nodiscard]] DeskAnswers ask(const std::vector<std::string>& nodes, const wire::DeskQuestionT& question,
                                Duration patience);
  [[nodiscard]] Result<wire::DeskAnswerT> ask_one(const std::string& node, const wire::DeskQuestionT& question,
                                                  Duration patience);

  [[nodiscard]] Roster recorded_roster();  // Asks nobody, so only this node is up in it.
  [[nodiscard]] Roster roster();

  // `order(record)` under this node's signature, if it is an operator; else empty.
  [[nodiscard]] Bytes sign(const std::function<Order(const Record&)>& order);

  void on_message(NodeId from, ByteView bytes);  // On the loop.

 private:
  struct Round {
    std::map<NodeId, std::string> awaited;
    DeskAnswers answers;
    std::uint32_t limit = 0;
    bool sent = false;
  };

  void send_round(std::uint64_t id, const std::vector<std::string>& nodes, const wire::DeskQuestionT& question);
  void take(NodeId from, wire::DeskMessageT message);
  void reply(NodeId to, std::uint64_t round, const wire::DeskQuestionT& question);
  [[nodiscard]] Result<> check_may_ask(NodeId from, const wire::DeskQuestionT& question) const;
  [[nodiscard]] Result<wire::DeskAnswerT> answer(NodeId from, const wire::DeskQuestionT& question);
  [[nodiscard]] Result<> start(NodeId from, const wire::DeskQuestionT& question);
  [[nodiscard]] Result<> cancel(NodeId from, const wire::DeskQuestionT& question);
  [[nodiscard]] std::string name_of(NodeId node) const;

  EventLoop& loop_;
  Membership* membership_;
  NamedNode self_;
  JobHost& host_;
  JobBook& book_;
  DetachedJobs* detached_;
  AnswerPace pace_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<std::uint64_t, Round> rounds_;
};

}  // namespace gridfold
