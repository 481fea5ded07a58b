#include "tools/lab/supervisor.hpp"

#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <future>
#include <thread>

#include "schema/descriptor.hpp"
#include "tools/lab/agents.hpp"
#include "tools/lab/control.hpp"
#include "tools/lab/lab.hpp"
#include "tools/lab/shaper.hpp"

namespace gridfold::lab {
namespace {

namespace asio = boost::asio;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr Duration kStopPatience = 5s;  // Then an agent that has not stopped is killed.
constexpr Duration kFolderCheckGap = 1s;

class Supervisor {
 public:
  Supervisor(EventLoop& loop, const Layout& layout, Shaper& shaper)
      : loop_(loop),
        layout_(layout),
        shaper_(shaper),
        agents_(layout, this_program()),
        signals_(loop.context(), SIGCHLD, SIGTERM),
        lifeline_(loop.context(), STDIN_FILENO),
        kill_the_rest_(loop, [this] { agents_.signal_all(SIGKILL); }),
        folder_check_(loop, [this] { check_folder(); }) {
    await_signal();
    check_folder();
    lifeline_.async_read_some(asio::buffer(&farewell_, 1), [this](const boost::system::error_code& ended, std::size_t) {
      if (ended) stop();
    });
  }

  Result<> obey(Order order) {
    if (order.node >= layout_.scenario.nodes.size()) return fail(Errc::bad_input, "the lab has no such node");
    if (order.verb == Verb::down) stop();
    if (order.verb == Verb::cut || order.verb == Verb::heal) shaper_.set_cut(order.node, order.verb == Verb::cut);
    if (order.verb == Verb::kill) return agents_.kill(order.node);
    if (order.verb == Verb::check_running) return agents_.check_running(order.node);
    if (order.verb != Verb::start) return {};
    if (stopping_) return fail(Errc::conflict, "the lab is going down");
    shaper_.set_running(order.node, true);
    return agents_.start(order.node);
  }

 private:
  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code& cancelled, int signal) {
      if (cancelled) return;
      if (signal == SIGTERM) stop();
      agents_.reap();
      for (std::size_t node = 0; node < layout_.scenario.nodes.size(); ++node) {
        shaper_.set_running(node, agents_.check_running(node).has_value());
      }
      if (stopping_ && agents_.none_left()) loop_.stop();
      await_signal();
    });
  }

  // With its socket gone, nobody could order it down.
  void check_folder() {
    std::error_code error;
    if (!fs::exists(own_folder(layout_.folder) / api::kSocketName, error)) return stop();
    folder_check_.set(EventLoop::now() + kFolderCheckGap);
  }

  void stop() {
    if (std::exchange(stopping_, true)) return;
    agents_.signal_all(SIGTERM);
    agents_.signal_all(SIGCONT);
    kill_the_rest_.set(EventLoop::now() + kStopPatience);
    if (agents_.none_left()) loop_.stop();
  }

  EventLoop& loop_;
  const Layout& layout_;
  Shaper& shaper_;
  Agents agents_;
  asio::signal_set signals_;
  asio::posix::stream_descriptor lifeline_;
  char farewell_ = 0;
  Alarm kill_the_rest_;
  Alarm folder_check_;
  bool stopping_ = false;
};

// Takes orders on a thread of its own, since the socket blocks, and has the loop carry them out.
class Reception {
 public:
  Reception(api::Socket listener, EventLoop& loop, Supervisor& supervisor)
      : listener_(std::move(listener)), thread_([&](const std::stop_token& closing) {
          while (!closing.stop_requested()) {
            auto client = listener_.accept();
            if (client) serve_order(*client, [&](Order order) { return pass_on(order, loop, supervisor, closing); });
          }
        }) {}

  ~Reception() {
    thread_.request_stop();
    listener_.hang_up();
  }

 private:
  static Result<> pass_on(Order order, EventLoop& loop, Supervisor& supervisor, const std::stop_token& closing) {
    const auto promise = std::make_shared<std::promise<Result<>>>();
    std::future<Result<>> outcome = promise->get_future();
    loop.post([promise, order, &supervisor] { promise->set_value(supervisor.obey(order)); });
    while (outcome.wait_for(10ms) != std::future_status::ready) {
      if (closing.stop_requested()) return fail(Errc::conflict, "the lab is going down");
    }
    return outcome.get();
  }

  api::Socket listener_;
  std::jthread thread_;
};

}  // namespace

Result<> supervise(const fs::path& folder) {
  GRIDFOLD_ASSIGN(const Layout layout, Layout::load(folder));
  if (::lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0 || ::isatty(STDIN_FILENO) != 0) {
    return fail(Errc::usage, "this command is for the lab's own use; run `gridfold lab up {}`", folder.string());
  }
  GRIDFOLD_ASSIGN(const Descriptor lock, try_lock(own_folder(folder)));  // Released last: `down` waits for it.
  raise_descriptor_limit();                                              // Two for each connection of the whole fleet.
  EventLoop loop;
  GRIDFOLD_ASSIGN(const auto shaper, Shaper::open(loop, layout.scenario, layout.addresses));
  GRIDFOLD_ASSIGN(api::Socket listener, api::Socket::listen_in(own_folder(folder)));
  Supervisor supervisor(loop, layout, *shaper);
  const Reception reception(std::move(listener), loop, supervisor);
  loop.run();
  return {};
}

}  // namespace gridfold::lab
