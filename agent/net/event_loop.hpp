// The one thread that owns a node's sockets and state machines. Hides Asio, which is slow to compile.
#pragma once

#include <functional>
#include <memory>

#include "schema/units.hpp"

namespace boost::asio {
class io_context;
}

namespace gridfold {

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  void run();                             // Until `stop`; it may then be run again.
  void stop();                            // From any thread.
  void post(std::function<void()> work);  // From any thread; runs in the order posted.

  [[nodiscard]] static Instant now() { return std::chrono::steady_clock::now(); }
  [[nodiscard]] boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Calls `on_due` on the loop's thread, never after the alarm is destroyed. Used only on that thread, or with it
// stopped.
class Alarm {
 public:
  Alarm(EventLoop& loop, std::function<void()> on_due);
  ~Alarm();

  void set(Instant due);  // Replaces the earlier time; kNever switches it off.

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gridfold
