// How other threads ask the event loop.
#pragma once

#include <future>
#include <memory>

#include "agent/net/event_loop.hpp"

namespace gridfold {

// Calls `ask(done)` on the loop. The answer is what it passes to `done`.
template <class Answer, class Ask>
[[nodiscard]] std::future<Answer> ask_loop(EventLoop& loop, const Ask& ask) {
  const auto promise = std::make_shared<std::promise<Answer>>();
  std::future<Answer> answer = promise->get_future();
  loop.post([ask, promise] { ask([promise](Answer value) { promise->set_value(std::move(value)); }); });
  return answer;
}

template <class Answer, class Ask>
[[nodiscard]] Answer on_loop(EventLoop& loop, const Ask& ask) {
  return ask_loop<Answer>(loop, ask).get();
}

}  // namespace gridfold
