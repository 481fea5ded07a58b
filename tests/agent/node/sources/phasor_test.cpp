// Real captures of synchrophasor streams, replayed to an agent over TCP and UDP.
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <span>

#include <array>
#include <cstring>

#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

std::size_t byte_at(std::string_view bytes, std::size_t at) { return static_cast<unsigned char>(bytes.at(at)); }
std::size_t word_at(std::string_view bytes, std::size_t at) { return byte_at(bytes, at) << 8 | byte_at(bytes, at + 1); }

// What the device sent, packet by packet, from a capture of IPv4 on Ethernet.
std::vector<std::string> payloads_in(std::string_view capture) {
  std::vector<std::string> payloads;
  for (capture.remove_prefix(24); !capture.empty();) {
    std::uint32_t size = 0;
    std::memcpy(&size, capture.data() + 8, sizeof size);
    const std::string_view packet = capture.substr(16, size);
    capture.remove_prefix(16 + size);
    if (word_at(packet, 12) != 0x0800) continue;
    const std::string_view segment = packet.substr(14, word_at(packet, 16)).substr(byte_at(packet, 14) % 16 * 4);
    const bool is_udp = byte_at(packet, 23) == IPPROTO_UDP;
    const std::string_view payload = segment.substr(is_udp ? 8 : byte_at(segment, 12) / 16 * 4);
    if (!payload.empty() && word_at(segment, 0) == (is_udp ? 4713 : 4712)) payloads.emplace_back(payload);
  }
  return payloads;
}

// Waits for the client's next command, and from then on talks only to it.
std::size_t next_command(const Descriptor& socket) {
  pollfd watched{.fd = socket.get(), .events = POLLIN};
  REQUIRE(::poll(&watched, 1, 90'000) == 1);
  std::array<char, 18> frame{};
  sockaddr_in client{};
  socklen_t size = sizeof client;
  REQUIRE(::recvfrom(socket.get(), frame.data(), frame.size(), MSG_WAITALL, reinterpret_cast<sockaddr*>(&client),
                     &size) == 18);
  if (size > 0) REQUIRE(::connect(socket.get(), reinterpret_cast<sockaddr*>(&client), size) == 0);
  return word_at({frame.data(), frame.size()}, 14);
}

void send_all(const Descriptor& socket, std::span<const std::string> payloads) {
  for (const std::string& payload : payloads)
    REQUIRE(::send(socket.get(), payload.data(), payload.size(), MSG_NOSIGNAL) == std::ssize(payload));
}

TEST_CASE("captures over TCP give a reading for each data frame and PMU") {
  const std::optional<std::filesystem::path> folder = shared_data("c37118");
  if (!folder) return;
  const struct {
    const char* file;
    int id;
    std::uint64_t frames;
    std::uint64_t pmus;
  } captures[] = {{"C37.118_1PMU_TCP.pcap", 241, 252, 1},
                  {"C37.118_4in1PMU_TCP.pcap", 60, 1342, 4},
                  {"4in1PMU_stream.bin", 60, 1342, 4}};
  for (const auto& capture : captures) {
    INFO(std::string(capture.file));
    Gateway gateway;
    const BoundSocket device(SOCK_STREAM);
    REQUIRE(::listen(device.descriptor.get(), 1) == 0);
    gateway.configure(fmt::format("kind = 'c37118'\naddress = '{}:{}'\nid = {}\nflush_s = 0.1", gateway.host,
                                  device.port, capture.id));
    const std::string bytes = read_file(*folder / capture.file);
    gateway.start();
    const Descriptor link(::accept(device.descriptor.get(), nullptr, nullptr));
    CHECK(next_command(link) == 5);
    send_all(link, std::string_view(capture.file).ends_with(".bin") ? std::vector{bytes} : payloads_in(bytes));
    ::shutdown(link.get(), SHUT_WR);
    gateway.await_answer("SELECT count(*) FROM s", fmt::format("{}\n", capture.frames * capture.pmus));
    CHECK(gateway.state().rejects == 0);
  }
}

TEST_CASE_FIXTURE(Gateway, "a capture over UDP is asked for, read, and told to stop") {
  const std::optional<std::filesystem::path> file = shared_data("c37118/C37.118_1PMU_UDP.pcap");
  if (!file) return;
  const std::vector<std::string> datagrams = payloads_in(read_file(*file));
  REQUIRE(datagrams.size() == 1 + 356);
  const BoundSocket device(SOCK_DGRAM);
  configure(
      fmt::format("kind = 'c37118'\nprotocol = 'udp'\naddress = '{}:{}'\nid = 60\nflush_s = 0", host, device.port));
  start();
  CHECK(next_command(device.descriptor) == 5);
  send_all(device.descriptor, std::span(datagrams).first(1));
  while (next_command(device.descriptor) != 2) continue;
  // In parts that fit the socket's buffer.
  for (std::size_t sent = 0; sent < 356; sent += 89) {
    send_all(device.descriptor, std::span(datagrams).subspan(1 + sent, 89));
    await_answer("SELECT count(*), round(avg(hz)) FROM s", fmt::format("{},50\n", sent + 89));
  }
  CHECK(agent->stop() == 0);
  while (next_command(device.descriptor) != 1) continue;
}

}  // namespace
}  // namespace gridfold::test
