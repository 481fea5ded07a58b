#include "agent/node/api_settings.hpp"

#include "agent/node/addresses.hpp"
#include "agent/node/host_and_port.hpp"
#include "agent/node/toml_reader.hpp"

namespace gridfold {
namespace {

// A name could lead to loopback today and elsewhere tomorrow.
bool is_api_address(const std::string& address) {
  const std::string with_port = address.ends_with(":0") ? address + "1" : address;
  return !listen_problem(with_port) && !ip_problem(HostAndPort::of(address).host);
}

}  // namespace

ApiSettings read_api_settings(const TomlReader& table) {
  ApiSettings settings{table.text("listen").value_or(""), table.text("certificate").value_or(""),
                       table.text("key").value_or("")};
  if (table.has("listen") && settings.listen != kApiOff && !is_api_address(settings.listen)) {
    table.refuse("listen", R"(must be IP:PORT, such as "0.0.0.0:7420" or "[::1]:7420", or else "off")");
  }
  if (settings.certificate.empty() != settings.key.empty()) {
    table.refuse(settings.key.empty() ? "key" : "certificate",
                 "is needed too: give both certificate and key, or neither");
  }
  return settings;
}

std::string api_settings_toml(const ApiSettings& settings) {
  if (settings == ApiSettings()) return "";
  const auto line = [](std::string_view key, const std::string& value) {
    return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_quoted(value));
  };
  return "\n[api]\n" + line("listen", settings.listen) + line("certificate", settings.certificate) +
         line("key", settings.key);
}

}  // namespace gridfold
