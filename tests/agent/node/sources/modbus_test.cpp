// Modbus TCP and RTU, from a pymodbus device.
#include <sys/socket.h>

#include <array>
#include <cstdio>

#include "agent/node/sources/modbus_link.hpp"
#include "tests/agent/node/sources/gateway.hpp"
#include "tests/support/python.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kRegisterMap = R"(
kind = 'modbus'
every_s = 0.05
flush_s = 0.05
[source.s.registers]
volts = { input = 0, type = 'f32' }
pf = { input = 2, type = 'f64' }
kw = { holding = 0, type = 'i16', scale = 0.1 }
wh = { holding = 1, type = 'u32' }
swapped = { holding = 3, type = 'u32', word_order = 'low_first' }
own = { holding = 5, type = 'i64' }
unset = { holding = 3, missing = 1 }
closed = { coil = 1 }
absent = { holding = 900 }
)";
// On a busy machine, an answer that comes late can cost a round some of its values.
constexpr std::string_view kValues =
    "SELECT device, unit, volts, pf, kw, wh, swapped, own, closed FROM s "
    "WHERE kw + volts IS NOT NULL AND closed IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9 ORDER BY unit";
constexpr std::string_view kUnitOne = "s,1,230.1,-0.125,-230.1,4000000000,131073,-1,true\n";
constexpr std::string_view kUnitThree = "s,3,230.1,-0.125,-230.1,4000000000,131073,-3,true\n";

bool has_pymodbus() {
  if (run_shell(
          fmt::format(
              "{} -c 'from pymodbus.server import StartSerialServer; from pymodbus.transaction import ModbusRtuFramer'",
              kDebianPython))
          .status == 0)
    return true;
  std::puts("SKIPPED: pymodbus 3.0 to 3.6 is not installed");
  return false;
}

TEST_CASE_FIXTURE(Gateway, "a device on TCP is read in every type, and again after it was away") {
  if (!has_pymodbus()) return;
  configure(fmt::format("address = '{}'{}", address, kRegisterMap));
  start();
  for (int life = 0; life < 2; ++life) {
    await_state([](const SourceState& source) { return source.fault.starts_with("cannot reach"); });
    const std::uint64_t before = state().readings;
    const Program device(kDebianPython, {MODBUS_DEVICE, "tcp", host, port}, scratch.path() / "device.log");
    await_state([before](const SourceState& source) { return source.readings > before && source.fault.empty(); });
  }
  CHECK(ask(kValues) == kUnitOne);
  CHECK(ask("SELECT count(unset) FROM s") == "0\n");
  CHECK_CONTAINS(state().last_reject, "unit 1 refuses to read absent: Illegal data address");
}

TEST_CASE("a link works where every descriptor that select() can take is in use") {
  const BoundSocket listener(SOCK_STREAM);
  REQUIRE(::listen(listener.descriptor.get(), 2) == 0);
  ModbusLink link;
  raise_descriptor_limit();
  std::vector<Descriptor> others;
  while (others.size() < FD_SETSIZE) others.emplace_back(::dup(listener.descriptor.get()));
  for (int life = 0; life < 2; ++life) {
    must(link.open({.address = {own_loopback(), listener.port}, .timeout = std::chrono::seconds(30)}));
    const Descriptor device(::accept(listener.descriptor.get(), nullptr, nullptr));
    const std::array<std::uint8_t, 11> answer{0, 1, 0, 0, 0, 5, MODBUS_TCP_SLAVE, 4, 2, 0, 7};
    REQUIRE(::send(device.get(), answer.data(), answer.size(), 0) == std::ssize(answer));
    std::uint16_t word = 0;
    CHECK(modbus_read_input_registers(link.get(), 0, 1, &word) == 1);
    CHECK(word == 7);
  }
}

TEST_CASE_FIXTURE(Gateway, "a device that closes each connection after its answer loses no round") {
  const BoundSocket listener(SOCK_STREAM);
  REQUIRE(::listen(listener.descriptor.get(), 1) == 0);
  configure(
      fmt::format("kind = 'modbus'\naddress = '{}:{}'\nevery_s = 0.05\ntimeout_s = 30\nregisters.v = {{ input = 0 }}",
                  host, listener.port));
  start();
  for (int round = 0; round < 4; ++round) {
    const Descriptor link(::accept(listener.descriptor.get(), nullptr, nullptr));
    std::array<std::uint8_t, 12> asked{};
    REQUIRE(::recv(link.get(), asked.data(), asked.size(), MSG_WAITALL) == std::ssize(asked));
    const std::array<std::uint8_t, 11> answer{asked[0], asked[1], 0, 0, 0, 5, 1, 4, 2, 0, 7};
    REQUIRE(::send(link.get(), answer.data(), answer.size(), 0) == std::ssize(answer));
  }
  await_answer("SELECT max(v) FROM s", "7\n");
  CHECK(read_file(scratch.path() / "agent.log").find("reset") == std::string::npos);
}

TEST_CASE_FIXTURE(Gateway, "on a serial line, a dead unit is named and the others are read") {
  if (!has_pymodbus()) return;
  const std::filesystem::path line = scratch.path() / "line";
  const Program device(kDebianPython, {MODBUS_DEVICE, "rtu", line}, scratch.path() / "device.log");
  configure(fmt::format("serial = '{}'\nunits = [1, 2, 3]\ntimeout_s = 0.3{}", line.native(), kRegisterMap));
  start();
  await_answer(kValues, std::string(kUnitOne).append(kUnitThree));
  await_fault("unit 2 does not answer");
}

}  // namespace
}  // namespace gridfold::test
