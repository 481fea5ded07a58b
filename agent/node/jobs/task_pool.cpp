#include "agent/node/jobs/task_pool.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace gridfold {
namespace {

constexpr int kLowPriority = 10;  // A nice value: about a tenth of a core against a normal process that wants it all.

}  // namespace

Duration thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

std::function<Result<>()> paced(std::function<Result<>()> go_on, std::optional<double> cpu_share) {
  static constexpr Duration kRest = std::chrono::milliseconds(100);  // A smaller debt is let stand.
  if (!cpu_share) return go_on;
  return [go_on = std::move(go_on), share = *cpu_share, used = thread_cpu_time(),
          paid_until = EventLoop::now()]() mutable -> Result<> {
    const Duration before = std::exchange(used, thread_cpu_time());
    paid_until =
        std::max(paid_until, EventLoop::now() - (used - before)) + from_seconds(to_seconds(used - before) / share);
    for (; paid_until - EventLoop::now() > kRest; std::this_thread::sleep_for(kRest)) GRIDFOLD_TRY(go_on());
    return go_on();
  };
}

TaskPool::~TaskPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  stopped_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void TaskPool::enqueue(Item item) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(item));
    if (++unfinished_ > threads_.size() && threads_.size() < options_.threads)
      threads_.emplace_back([this] { serve(); });
  }
  has_work_.notify_one();
}

void TaskPool::serve() {
  if (options_.low_priority) setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kLowPriority);
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    Item item = std::move(queue_.front());
    queue_.pop_front();

    lock.unlock();
    const Instant started = EventLoop::now();
    const Duration cpu_before = thread_cpu_time();
    std::exchange(item.work, nullptr)();
    const Instant rest_until = account_ != nullptr ? account_->pay(started, thread_cpu_time() - cpu_before) : started;
    lock.lock();

    if (rest_until > started) stopped_.wait_until(lock, rest_until, [this] { return stopping_; });
    --unfinished_;
    loop_.post([then = std::move(item.then), took = EventLoop::now() - started] { then(took); });
  }
}

}  // namespace gridfold
