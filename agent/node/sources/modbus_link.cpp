#include "agent/node/sources/modbus_link.hpp"

#include <fcntl.h>
#include <sys/select.h>

#include <cerrno>

#include "agent/node/inet_socket.hpp"

namespace gridfold {

ModbusLink::ModbusLink()
    : nothing_(::open("/dev/null", O_RDONLY | O_CLOEXEC)), low_(::fcntl(nothing_.get(), F_DUPFD_CLOEXEC, 0)) {}

Result<> ModbusLink::open(const ModbusLine& line) {
  close();
  if (!low_ || low_.get() >= FD_SETSIZE) return fail(Errc::limit, "no low file descriptor was free; restart the agent");
  const bool is_tcp = line.serial.empty();
  Context context(is_tcp ? modbus_new_tcp_pi(line.address.host.c_str(), line.address.port.c_str())
                         : modbus_new_rtu(line.serial.c_str(), line.baud, line.parity, 8, line.stop_bits),
                  modbus_free);
  const auto micros = static_cast<std::uint32_t>(std::chrono::ceil<std::chrono::microseconds>(line.timeout).count());
  if (!context || modbus_set_response_timeout(context.get(), micros / 1'000'000, micros % 1'000'000) != 0 ||
      (!is_tcp && modbus_connect(context.get()) != 0)) {
    return fail(Errc::io, "cannot reach {}: {}", is_tcp ? line.address.text() : line.serial, modbus_strerror(errno));
  }
  if (is_tcp) {
    GRIDFOLD_ASSIGN(const api::Socket socket, open_inet_socket(line.address, SocketUse::dial_tcp));
    ::dup3(socket.number(), low_.get(), O_CLOEXEC);
  } else {
    ::dup3(Descriptor(modbus_get_socket(context.get())).get(), low_.get(), O_CLOEXEC);
  }
  modbus_set_socket(context.get(), low_.get());
  modbus_flush(context.get());
  context_ = std::move(context);
  return {};
}

void ModbusLink::close() {
  if (!context_) return;
  modbus_set_socket(get(), ::fcntl(low_.get(), F_DUPFD_CLOEXEC, 0));
  modbus_close(get());  // Which gives a serial line its former settings back.
  context_.reset();
  ::dup3(nothing_.get(), low_.get(), O_CLOEXEC);
}

}  // namespace gridfold
