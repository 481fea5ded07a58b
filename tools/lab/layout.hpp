// Where a lab keeps things: its files, and its addresses on loopback.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "schema/result.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

inline constexpr std::size_t kMaxLabNodes = 250;  // One address each, in one /24.

// Node k has the IP address 127.x.y.k to itself. It listens at one port, and the shaper at the next on its behalf.
class Addresses {
 public:
  explicit Addresses(std::uint32_t number) : number_(number) {}
  [[nodiscard]] static Addresses random();

  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] std::string host(std::size_t node) const;
  [[nodiscard]] std::uint16_t agent_port() const;
  [[nodiscard]] std::uint16_t shaper_port() const;

 private:
  std::uint32_t number_;
};

struct Layout {
  std::filesystem::path folder;  // Absolute.
  Scenario scenario;
  Addresses addresses;

  // Fails where `folder` holds no lab.
  [[nodiscard]] static Result<Layout> load(const std::filesystem::path& folder);
  [[nodiscard]] Result<> save() const;

  // An error lists the lab's nodes.
  [[nodiscard]] Result<std::size_t> find_node(std::string_view name) const;

  [[nodiscard]] std::filesystem::path node_folder(std::size_t node) const { return folder / scenario.nodes[node].name; }
  [[nodiscard]] std::filesystem::path agent_log(std::size_t node) const { return node_folder(node) / "agent.log"; }
  [[nodiscard]] std::filesystem::path agent_pid(std::size_t node) const { return node_folder(node) / "agent.pid"; }
};

// The lab's own files: its layout, and its supervisor's socket and log.
[[nodiscard]] std::filesystem::path own_folder(const std::filesystem::path& folder);

}  // namespace gridfold::lab
