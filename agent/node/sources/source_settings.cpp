#include "agent/node/sources/source_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "agent/ingest/names.hpp"
#include "agent/node/addresses.hpp"
#include "agent/node/sources/source_kind.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxSources = 64;  // Each has a thread, and a place in every heartbeat.
constexpr double kMaxFlushSeconds = 30;  // A broker waits no longer for a sign of life.

SourceSettings read_source(const std::string& name, const TomlReader& toml) {
  SourceSettings source{.name = name, .kind = toml.text("kind").value_or(""), .table = toml.text("table").value_or("")};
  if (normal_name(source.table) != source.table) toml.refuse("table", "must be lower-case letters, digits and _");
  if (const std::optional<std::string> zone_name = toml.text("tz")) {
    const Result<Zone> zone = Zone::named(*zone_name);
    zone ? void(source.zone = *zone) : toml.refuse("tz", "is wrong: " + zone.error().message);
  }
  source.node_in_key = toml.flag("node_in_key").value_or(false);
  for (const std::string& tag : toml.texts("tags")) source.tags.push_back(normal_name(tag));
  source.flush = from_seconds(toml.number("flush_s", 0, kMaxFlushSeconds).value_or(to_seconds(source.flush)));

  std::vector<std::string> kinds;
  for (const SourceKind* kind : kSourceKinds) {
    kinds.emplace_back(kind->name);
    if (kind->name == source.kind) source.body = kind->configure(toml, source);
  }
  if (source.body) return source;
  toml.refuse("kind", fmt::format("must be one of {}", fmt::join(kinds, ", ")));
  for (const std::string& key : toml.keys()) std::ignore = toml.has(key);  // They are not the fault.
  return source;
}

}  // namespace

SourceList read_sources(const TomlReader& top) {
  SourceList sources{.toml = top.written("source")};
  const TomlReader tables = top.table("source");
  for (const std::string& name : tables.keys()) {
    if (!tables.has_table(name)) {
      tables.refuse(name, "belongs under the heading of one source, such as [source.meters]");
      continue;
    }
    if (const auto problem = name_problem(name)) tables.refuse(name, *problem);
    if (sources.all.size() == kMaxSources)
      tables.refuse(name, fmt::format("is one more than the {} sources that a node may have", kMaxSources));
    sources.all.push_back(read_source(name, tables.table(name)));
  }
  return sources;
}

HostAndPort read_address(const TomlReader& toml, std::string_view key, std::string_view usual) {
  const std::string address = toml.text(key).value_or(std::string(usual));
  if (listen_problem(address)) {
    toml.refuse(key, "must be HOST:PORT, such as \"192.168.1.20:502\"");
    return {};
  }
  return HostAndPort::of(address);
}

std::string read_required(const TomlReader& toml, std::string_view key, std::string_view example) {
  std::string value = toml.text(key).value_or("");
  if (value.empty()) toml.refuse(key, fmt::format("is needed, such as {} = \"{}\"", key, example));
  return value;
}

std::size_t read_choice(const TomlReader& toml, std::string_view key, const std::vector<std::string>& words) {
  const auto word = std::ranges::find(words, toml.text(key).value_or(words[0]));
  if (word != words.end()) return static_cast<std::size_t>(word - words.begin());
  toml.refuse(key, fmt::format("must be one of {}", fmt::join(words, ", ")));
  return 0;
}

}  // namespace gridfold
