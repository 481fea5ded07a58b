// The source `c37118`: asks a PMU or a concentrator for its stream, over TCP or UDP.
#include <tuple>

#include "agent/ingest/phasor_stream.hpp"
#include "agent/node/inet_socket.hpp"
#include "agent/node/sources/intake.hpp"
#include "agent/node/sources/source_kind.hpp"

namespace gridfold {
namespace {

constexpr Duration kPhasorSilence = std::chrono::seconds(10);  // With no reading for so long, it dials again.
constexpr Duration kPhasorTick = std::chrono::seconds(1);
constexpr std::size_t kMaxPhasorFrameBytes = 65'535;

struct PhasorSettings {
  HostAndPort address;
  bool udp;
  std::uint16_t id;
};

class PhasorClient {
 public:
  PhasorClient(const PhasorSettings& settings, SourceContext& source, api::Socket socket)
      : settings_(settings),
        source_(source),
        socket_(std::move(socket)),
        intake_(source, Intake::Sender::streams),
        stream_(settings.id, source.settings.table_or_name(),
                {.reading = [this](const Datapoint& point) { on_reading(point); },
                 .reject = [&source](std::string_view why) { source.count_rejects(why); }}) {}

  Result<> run() {
    Result<> outcome;
    while (outcome && !source_.is_stopped()) outcome = tick().and_then([this] { return read_for_a_tick(); });
    std::ignore = command(PhasorCommand::stop);  // Over UDP, nothing else tells the device.
    return outcome.map_error(
        [this](const Error& error) { return Error{error.code, settings_.address.text() + ": " + error.message}; });
  }

 private:
  void on_reading(const Datapoint& point) {
    std::ignore = intake_.add(point);
    if (!std::exchange(streaming_, true)) source_.set_fault("");
    deadline_ = std::chrono::steady_clock::now() + kPhasorSilence;
  }

  // Commands are repeated, since a datagram may be lost.
  Result<> tick() {
    intake_.send();
    if (std::chrono::steady_clock::now() > deadline_)
      return fail(Errc::io, "no data comes for id {}; check the device and the id", settings_.id);
    if (stream_.wants_config()) GRIDFOLD_TRY(command(PhasorCommand::send_config));
    return streaming_ || stream_.wants_config() ? Result<>() : command(PhasorCommand::start);
  }

  // Ends early when a configuration has come, or is wanted.
  Result<> read_for_a_tick() {
    const Instant end = std::chrono::steady_clock::now() + kPhasorTick;
    socket_.wait_while([this, end] { return !source_.is_stopped() && std::chrono::steady_clock::now() < end; });
    for (const bool wanted = stream_.wants_config(); wanted == stream_.wants_config();) {
      const Result<std::size_t> count = socket_.read_some(buffer_);
      if (!count) return count.error().code == Errc::cancelled ? Result<>() : Failure(count.error());
      if (*count == 0 && !settings_.udp) return fail(Errc::io, "the device closed the connection");
      stream_.feed({buffer_.data(), *count});
      if (settings_.udp) stream_.end_datagram();
    }
    return {};
  }

  Result<> command(PhasorCommand what) {
    return socket_.write(command_frame(settings_.id, static_cast<std::uint32_t>(own_stamp() / kNanosPerSecond), what));
  }

  const PhasorSettings& settings_;
  SourceContext& source_;
  api::Socket socket_;
  Intake intake_;
  PhasorStream stream_;
  std::vector<char> buffer_ = std::vector<char>(kMaxPhasorFrameBytes);
  Instant deadline_ = std::chrono::steady_clock::now() + kPhasorSilence;
  bool streaming_ = false;
};

SourceBody configure_phasors(const TomlReader& toml, const SourceSettings& /*common*/) {
  const std::optional<std::int64_t> id = toml.integer("id", 0, 65'535);
  if (!id) toml.refuse("id", "is needed: the IDCODE of the device's stream");
  const PhasorSettings settings{read_address(toml, "address"), read_choice(toml, "protocol", {"tcp", "udp"}) == 1,
                                static_cast<std::uint16_t>(id.value_or(0))};
  return [settings](SourceContext& source) -> Result<> {
    GRIDFOLD_ASSIGN(api::Socket socket,
                    open_inet_socket(settings.address, settings.udp ? SocketUse::dial_udp : SocketUse::dial_tcp));
    return PhasorClient(settings, source, std::move(socket)).run();
  };
}

}  // namespace

const SourceKind kPhasorSource{"c37118", configure_phasors};

}  // namespace gridfold
