#include "agent/sql/parser_thread.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace gridfold::sql {
namespace {

class ParserThread {
 public:
  void run(const std::function<void()>& call) {
    const std::scoped_lock turn(turn_);
    std::unique_lock lock(mutex_);
    pending_ = &call;
    changed_.notify_all();
    changed_.wait(lock, [&] { return pending_ == nullptr; });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return pending_ != nullptr; })) {
      (*pending_)();
      pending_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  const std::function<void()>* pending_ = nullptr;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace

void on_parser_thread(const std::function<void()>& call) {
  static ParserThread thread;
  thread.run(call);
}

}  // namespace gridfold::sql
