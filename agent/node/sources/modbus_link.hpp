// A connection of libmodbus, over TCP or a serial line.
#pragma once

#include <modbus/modbus.h>

#include <memory>
#include <string>

#include "agent/node/host_and_port.hpp"
#include "schema/descriptor.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

struct ModbusLine {
  HostAndPort address;
  std::string serial;  // Empty for TCP.
  int baud = 0;
  char parity = 'N';
  int stop_bits = 0;
  Duration timeout{};
};

// The library waits with select(), which aborts on a descriptor above 1,023, and a coordinator's are often that high.
// So each connection is moved to one that was set aside at the start.
class ModbusLink {
 public:
  ModbusLink();
  ModbusLink(const ModbusLink&) = delete;
  ModbusLink& operator=(const ModbusLink&) = delete;
  ~ModbusLink() { close(); }

  [[nodiscard]] modbus_t* get() const { return context_.get(); }  // Null while it is closed.
  [[nodiscard]] Result<> open(const ModbusLine& line);
  void close();

 private:
  using Context = std::unique_ptr<modbus_t, void (*)(modbus_t*)>;

  Descriptor nothing_;
  Descriptor low_;
  Context context_{nullptr, modbus_free};
};

}  // namespace gridfold
