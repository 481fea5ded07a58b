#include "tools/field/first_boot.hpp"

#include "agent/api/base64.hpp"
#include "agent/ingest/names.hpp"
#include "tools/field/host_script.hpp"

namespace gridfold::field {
namespace {

constexpr std::string_view kTokenLine = " secret=";

// cloud-init runs this at every boot, so a power cut before the join loses nothing. It must not hold up the boot.
constexpr std::string_view kBootScript = "/var/lib/cloud/scripts/per-boot/gridfold";
constexpr std::string_view kBootSettings = "/var/lib/cloud/gridfold.toml";

std::string boot_script(const ListedNode& node, const std::string& token) {
  return "#!/bin/sh\n" + host_script(fmt::format(R"(secret={0}
settings=$(cat {1})
exec </dev/null >>/var/log/gridfold-first-boot.log 2>&1
trap '' HUP
{{ first_boot {2} && rm {3} {1}; }} &)",
                                                 token, kBootSettings, shell_words(node.options), kBootScript));
}

std::string as_yaml_block(std::string_view text) {
  std::string block = "|";
  for (const std::string_view line : split_at(text, '\n'))
    block += line.empty() ? "\n" : "\n      " + std::string(line);
  return block;
}

}  // namespace

// The settings may hold any text, which YAML would not leave alone.
std::string first_boot_file(const ListedNode& node, const std::string& token) {
  return fmt::format(R"(#cloud-config
# Makes the gateway that boots with it the gridfold node {}. Keep it secret: it holds a one-time invitation.
write_files:
  - path: {}
    permissions: "0600"
    encoding: b64
    content: "{}"
  - path: {}
    permissions: "0700"
    content: {})",
                     node.name, kBootSettings, api::to_base64(node.settings), kBootScript,
                     as_yaml_block(boot_script(node, token)));
}

std::optional<WallTime> expiry_of(std::string_view first_boot_file) {
  const std::size_t line = first_boot_file.find(kTokenLine);
  if (line == std::string_view::npos) return std::nullopt;
  const std::string_view rest = first_boot_file.substr(line + kTokenLine.size());
  const Result<Token> token = decode_token(rest.substr(0, rest.find('\n')));
  return token ? std::optional(token->expires) : std::nullopt;
}

}  // namespace gridfold::field
