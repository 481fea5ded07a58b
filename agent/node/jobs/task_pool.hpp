// Threads that do a node's heavy work away from the event loop, under a cap on their CPU.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "agent/net/event_loop.hpp"
#include "agent/programs/cpu_account.hpp"
#include "schema/result.hpp"

namespace gridfold {

// The CPU time that the calling thread has used.
[[nodiscard]] Duration thread_cpu_time();

// `go_on`, which also rests the calling thread so that long work from now on keeps to `cpu_share`.
[[nodiscard]] std::function<Result<>()> paced(std::function<Result<>()> go_on, std::optional<double> cpu_share);

struct TaskPoolOptions {
  std::uint32_t threads = 1;        // Started as they are needed.
  std::optional<double> cpu_share;  // In cores, for all threads together.
  bool low_priority = false;
  double machine_cores = std::numeric_limits<double>::infinity();  // That the kernel lets the whole process use.

  // What it uses with every thread busy.
  [[nodiscard]] double cores() const {
    return std::min({static_cast<double>(threads), cpu_share.value_or(threads), machine_cores});
  }
};

class TaskPool {
 public:
  // `account`, where given, holds it to `options.cpu_share`, and outlives it.
  TaskPool(EventLoop& loop, TaskPoolOptions options, CpuAccount* account = nullptr)
      : loop_(loop), options_(options), account_(account) {}

  // Waits for work that has begun, and drops the rest.
  ~TaskPool();

  [[nodiscard]] const TaskPoolOptions& options() const { return options_; }

  // Runs `work()` on the pool, then `then(its result, the time it took)` on the loop. The time includes the rest that
  // the CPU cap imposes.
  template <class Work, class Then>
  void run(Work work, Then then) {
    struct Call {
      std::optional<Work> work;
      Then then;
      std::optional<std::invoke_result_t<Work>> result;
    };
    auto call = std::make_shared<Call>(Call{std::move(work), std::move(then), std::nullopt});
    enqueue({[call] {
               call->result.emplace((*call->work)());
               call->work.reset();
             },
             [call](Duration took) { call->then(std::move(*call->result), took); }});
  }

 private:
  struct Item {
    std::function<void()> work;
    std::function<void(Duration)> then;
  };

  void enqueue(Item item);
  void serve();

  EventLoop& loop_;
  TaskPoolOptions options_;
  CpuAccount* account_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable stopped_;
  std::deque<Item> queue_;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace gridfold
