#include "tools/lab/shaper.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <deque>
#include <map>
#include <set>

#include "schema/ids.hpp"
#include "tools/lab/traffic.hpp"

namespace gridfold::lab {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// A flow holds what is travelling and a short queue. Beyond that the sender's own socket fills.
constexpr double kQueueSeconds = 0.1;
constexpr double kMinQueueBytes = 4096;
constexpr double kMaxQueueBytes = 2 << 20;
constexpr double kMaxTravellingBytes = 32 << 20;
constexpr int kSocketBufferBytes = 128 << 10;  // Two of loopback's packets; with less its TCP stalls.
constexpr Duration kAcceptPause = std::chrono::milliseconds(100);  // After a failure, such as no descriptor left.

std::size_t room_for(const Route& route) {
  const double queue = std::clamp(route.rate.value * kQueueSeconds, kMinQueueBytes, kMaxQueueBytes);
  return static_cast<std::size_t>(queue + std::min(route.rate.value * to_seconds(route.delay), kMaxTravellingBytes));
}

// The bytes read from one end of a connection, for the other.
struct Flow {
  enum class Stage : std::uint8_t { open, end_read, end_arrived, ended };

  tcp::socket source;
  Route route;
  std::deque<Bytes> blocks;
  std::size_t written = 0;  // Of the first block.
  std::size_t held = 0;
  std::size_t arrived = 0;  // Of those held.
  Stage stage = Stage::open;
  bool awaits_input = false;
  bool awaits_output = false;
  std::size_t node = 0;  // At the source.
};

// A connection is two flows whose ids differ in the last bit.
FlowId opposite(FlowId id) { return FlowId{raw(id) ^ 1}; }

class ProxyShaper final : public Shaper {
 public:
  ProxyShaper(EventLoop& loop, const Scenario& scenario, const Addresses& addresses)
      : loop_(loop),
        addresses_(addresses),
        traffic_(scenario),
        alarm_(loop, [this] { deliver(); }),
        accept_again_(loop, [this] {
          for (const std::size_t node : std::exchange(paused_, {})) accept(node);
        }) {
    for (std::size_t node = 0; node < scenario.nodes.size(); ++node) {
      hosts_.push_back(asio::ip::make_address(addresses.host(node)));
      // Bound but not listening, which leaves the port to the agent and to no outgoing connection.
      tcp::acceptor& reserved = reserved_.emplace_back(loop.context(), tcp::v4());
      reserved.set_option(tcp::acceptor::reuse_address(true));
      reserved.bind({hosts_.back(), addresses.agent_port()});
      acceptors_.emplace_back(loop.context(), tcp::endpoint(hosts_.back(), addresses.shaper_port()));
      accept(node);
    }
  }

  void set_cut(std::size_t node, bool cut) override {
    if (cut) {
      cut_.insert(node);
      return;
    }
    cut_.erase(node);
    std::set<FlowId> all;
    for (const auto& [id, flow] : flows_) all.insert(id);
    for (const FlowId id : all) write(id);
  }

  // On Linux a listener that is shut down refuses calls, and keeps its port.
  void set_running(std::size_t node, bool running) override {
    if (running && stopped_.erase(node) > 0) {
      acceptors_[node].listen();
      accept(node);
    } else if (!running && stopped_.insert(node).second) {
      acceptors_[node].cancel();
      ::shutdown(acceptors_[node].native_handle(), SHUT_RD);
    }
  }

 private:
  void accept(std::size_t node) {
    if (stopped_.contains(node)) return;
    acceptors_[node].async_accept([this, node](const error_code& error, tcp::socket caller) {
      if (error == asio::error::operation_aborted) return;
      if (error) {
        paused_.push_back(node);
        return accept_again_.set(EventLoop::now() + kAcceptPause);
      }
      connect(node, std::move(caller));
      accept(node);
    });
  }

  void connect(std::size_t node, tcp::socket caller) {
    error_code gone;
    const auto host = std::ranges::find(hosts_, caller.remote_endpoint(gone).address());
    const bool is_node = host != hosts_.end();
    const std::size_t from = is_node ? static_cast<std::size_t>(host - hosts_.begin()) : node;
    const FlowId id{next_id_};
    next_id_ += 2;
    flows_.emplace(
        id, Flow{.source = std::move(caller), .route = is_node ? traffic_.route(from, node) : Route{}, .node = from});
    Flow back{
        .source = tcp::socket(loop_.context()), .route = is_node ? traffic_.route(node, from) : Route{}, .node = node};
    tcp::socket& agent = flows_.emplace(opposite(id), std::move(back)).first->second.source;
    agent.async_connect({hosts_[node], addresses_.agent_port()}, [this, id](const error_code& error) {
      if (error == asio::error::operation_aborted) return;
      if (error) return close(id);
      for (const FlowId end : {id, opposite(id)}) {
        tcp::socket& socket = flows_.at(end).source;
        error_code ignored;
        socket.non_blocking(true, ignored);
        socket.set_option(tcp::no_delay(true), ignored);
        socket.set_option(tcp::socket::receive_buffer_size(kSocketBufferBytes), ignored);
        await_input(end);
      }
    });
  }

  void close(FlowId id) {
    flows_.erase(id);
    flows_.erase(opposite(id));
  }

  [[nodiscard]] bool is_cut(FlowId id) const {
    return cut_.contains(flows_.at(id).node) || cut_.contains(flows_.at(opposite(id)).node);
  }

  void await_input(FlowId id) {
    Flow& flow = flows_.at(id);
    if (flow.stage != Flow::Stage::open || flow.held >= room_for(flow.route) || flow.awaits_input) return;
    flow.awaits_input = true;
    flow.source.async_wait(tcp::socket::wait_read, [this, id](const error_code& cancelled) {
      if (!cancelled && flows_.contains(id)) read(id);
    });
  }

  void read(FlowId id) {
    Flow& flow = flows_.at(id);
    flow.awaits_input = false;
    error_code error;
    const std::size_t size = flow.source.read_some(asio::buffer(buffer_, room_for(flow.route) - flow.held), error);
    if (error == asio::error::would_block) return await_input(id);
    if (error) {
      flow.stage = Flow::Stage::end_read;
    } else {
      flow.blocks.emplace_back(buffer_.data(), buffer_.data() + size);
      flow.held += size;
    }
    traffic_.offer(EventLoop::now(), id, flow.route, size);
    await_input(id);
    deliver();
  }

  void deliver() {
    std::set<FlowId> touched;
    for (const Delivery& delivery : traffic_.take_arrived(EventLoop::now())) {
      const auto flow = flows_.find(delivery.flow);
      if (flow == flows_.end()) continue;
      flow->second.arrived += delivery.bytes;
      if (delivery.bytes == 0) flow->second.stage = Flow::Stage::end_arrived;
      touched.insert(delivery.flow);
    }
    for (const FlowId id : touched) write(id);
    alarm_.set(traffic_.next_due());
  }

  void write(FlowId id) {
    if (!flows_.contains(id)) return;
    Flow& flow = flows_.at(id);
    Flow& back = flows_.at(opposite(id));
    if (is_cut(id)) {
      if (flow.stage != Flow::Stage::open && back.stage != Flow::Stage::open) close(id);
      return;
    }
    if (flow.awaits_output || flow.stage == Flow::Stage::ended) return;
    const bool wrote_some = flow.arrived > 0;
    if (!write_arrived(flow, back.source)) await_output(id);
    if (wrote_some) await_input(id);
    if (flow.stage != Flow::Stage::end_arrived || flow.arrived > 0) return;
    flow.stage = Flow::Stage::ended;
    error_code ignored;
    back.source.shutdown(tcp::socket::shutdown_send, ignored);
    if (back.stage == Flow::Stage::ended) close(id);
  }

  // False if the target is full. Bytes for a target that has gone are dropped.
  static bool write_arrived(Flow& flow, tcp::socket& target) {
    while (flow.arrived > 0) {
      const auto piece = asio::buffer(asio::buffer(flow.blocks.front()) + flow.written, flow.arrived);
      error_code error;
      std::size_t size = target.write_some(piece, error);
      if (error == asio::error::would_block) return false;
      if (error) size = piece.size();
      flow.arrived -= size;
      flow.held -= size;
      flow.written += size;
      if (flow.written < flow.blocks.front().size()) continue;
      flow.blocks.pop_front();
      flow.written = 0;
    }
    return true;
  }

  void await_output(FlowId id) {
    flows_.at(id).awaits_output = true;
    flows_.at(opposite(id)).source.async_wait(tcp::socket::wait_write, [this, id](const error_code& cancelled) {
      if (cancelled || !flows_.contains(id)) return;
      flows_.at(id).awaits_output = false;
      write(id);
    });
  }

  EventLoop& loop_;
  Addresses addresses_;
  Traffic traffic_;
  Alarm alarm_;
  Alarm accept_again_;
  std::vector<asio::ip::address> hosts_;
  std::deque<tcp::acceptor> reserved_;
  std::deque<tcp::acceptor> acceptors_;
  std::vector<std::size_t> paused_;
  std::set<std::size_t> cut_;
  std::set<std::size_t> stopped_;
  std::map<FlowId, Flow> flows_;
  std::uint64_t next_id_ = 0;
  Bytes buffer_ = Bytes(kSocketBufferBytes);
};

}  // namespace

Result<std::unique_ptr<Shaper>> Shaper::open(EventLoop& loop, const Scenario& scenario, const Addresses& addresses) {
  try {
    return std::make_unique<ProxyShaper>(loop, scenario, addresses);
  } catch (const boost::system::system_error& error) {
    return fail(Errc::io, "cannot listen on ports {} and {} from {} up: {}", addresses.agent_port(),
                addresses.shaper_port(), addresses.host(0), error.code().message());
  }
}

}  // namespace gridfold::lab
