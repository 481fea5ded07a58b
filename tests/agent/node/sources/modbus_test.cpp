// Modbus TCP and RTU, from a pymodbus device.
#include <cstdio>

#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

constexpr const char* kDebianPython = "/usr/bin/python3";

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
  CHECK_CONTAINS(state().last_reject, "unit 1 refuses to read absent: Illegal data address");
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
