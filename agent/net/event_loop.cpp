#include "agent/net/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

namespace gridfold {

namespace asio = boost::asio;

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  state_->context.run();
  state_->context.restart();
}

void EventLoop::stop() { state_->context.stop(); }
void EventLoop::post(std::function<void()> work) { asio::post(state_->context, std::move(work)); }
asio::io_context& EventLoop::context() { return state_->context; }

struct Alarm::State {
  asio::steady_timer timer;
  std::function<void()> on_due;
  Instant due = kNever;
};

Alarm::Alarm(EventLoop& loop, std::function<void()> on_due)
    : state_(std::make_shared<State>(State{asio::steady_timer(loop.context()), std::move(on_due)})) {}
Alarm::~Alarm() = default;

void Alarm::set(Instant due) {
  if (std::exchange(state_->due, due) == due) return;
  state_->timer.expires_at(due);
  if (due == kNever) return;
  state_->timer.async_wait([weak = std::weak_ptr(state_), due](const boost::system::error_code& cancelled) {
    // A wait that had already ended cannot be cancelled, so it checks that it is still the one wanted.
    const auto state = weak.lock();
    if (cancelled || !state || state->due != due) return;
    state->due = kNever;
    state->on_due();
  });
}

}  // namespace gridfold
