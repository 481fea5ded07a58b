// Real memberships over loopback, each on a thread of its own, in one process.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "agent/node/membership.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

class LiveNode {
 public:
  explicit LiveNode(const std::filesystem::path& folder);
  ~LiveNode();

  // Runs `work(membership, done)` on the node's thread, and waits for what it passes to `done`.
  template <class T>
  T call(const std::function<void(Membership&, std::function<void(T)>)>& work) {
    const auto promise = std::make_shared<std::promise<T>>();
    std::future<T> future = promise->get_future();
    loop_.post([&, promise] { work(*membership_, [promise](T value) { promise->set_value(std::move(value)); }); });
    return future.get();
  }

  FleetStatus status();
  Result<std::string> invite(const InviteRequest& request = {.role = "operator"});
  Result<std::string> order(const ClusterOrder& order);
  Record record();
  Result<std::optional<Bytes>> table(const std::string& name, const std::optional<Bytes>& proposal);

  std::atomic<std::uint64_t> rows = 0;       // Reported as held.
  std::atomic<std::size_t> fault_bytes = 0;  // The length of a fault that it reports.
  std::atomic<int> job_messages = 0;
  std::atomic<int> fatal_errors = 0;

 private:
  [[nodiscard]] Vitals vitals() const;

  EventLoop loop_;
  std::unique_ptr<Membership> membership_;
  std::thread thread_;
};

// Nodes n1, n2 and so on; n1 is the founder.
class LiveCluster {
 public:
  explicit LiveCluster(std::size_t size);  // Returns once all are up, and the voters are chosen.

  [[nodiscard]] std::filesystem::path folder(const std::string& name) const { return scratch_.path() / name; }
  [[nodiscard]] LiveNode& operator[](const std::string& name) { return *nodes_.at(name); }

  Result<Config> join(const std::string& name, const std::string& token) const;
  void start(const std::string& name) { nodes_[name] = std::make_unique<LiveNode>(folder(name)); }
  void stop(const std::string& name) { nodes_.erase(name); }

  const SecretKey recovery_secret = KeyPair::generate().secret_key;

 private:
  Scratch scratch_;
  std::map<std::string, std::unique_ptr<LiveNode>> nodes_;
};

[[nodiscard]] Config loopback_config(const std::string& name);  // With a port that is free.
[[nodiscard]] std::size_t count_up(const FleetStatus& status);

// Whether it became true within a time that is generous even under emulation.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace gridfold::test
