// A guest's one request, on a loop and a connection of its own.
#include "agent/net/dialer.hpp"
#include "agent/net/frame.hpp"
#include "agent/net/network.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

Failure explain(DialFailure failure, const std::string& address) {
  if (failure == DialFailure::refused) return fail(Errc::bad_input, "{} does not accept this key", address);
  if (failure == DialFailure::unreachable) return fail(Errc::missing_node, "cannot connect to {}", address);
  return fail(Errc::missing_node, "{} hung up; it may be another node than expected", address);
}

Result<Bytes> read_reply(ByteView bytes, const std::string& address) {
  auto frame = net::decode(bytes);
  if (!frame || frame->cargo != net::Cargo::guest) return fail(Errc::corrupt, "the reply from {} is damaged", address);
  return std::move(frame->data);
}

}  // namespace

Result<Bytes> ask_as_guest(const Peer& host, const KeyPair& guest, ByteView request, const std::string& dial_from,
                           Duration timeout) try {
  EventLoop loop;
  zmq::context_t context;
  std::optional<net::Dialer> dialer;
  Result<Bytes> outcome;
  const auto finish = [&](Result<Bytes> result) {
    outcome = std::move(result);
    dialer.reset();
    loop.stop();
  };
  dialer.emplace(loop, context, net::DialOptions{host, guest, dial_from, kMaxMessageBytes},
                 net::DialerEvents{
                     .on_up = [&] { dialer->send(net::encode_for_guest(request)); },
                     .on_frame = [&](ByteView reply) { finish(read_reply(reply, host.address)); },
                     .on_down = [&](DialFailure failure) { finish(explain(failure, host.address)); },
                 });
  Alarm deadline(loop, [&] {
    finish(fail(Errc::missing_node, "{} did not answer within {}", host.address, format_duration(timeout)));
  });
  deadline.set(EventLoop::now() + timeout);
  loop.run();
  return outcome;
} catch (const zmq::error_t& error) {
  return fail(Errc::io, "cannot dial {}: {}", host.address, error.what());
}

}  // namespace gridfold
