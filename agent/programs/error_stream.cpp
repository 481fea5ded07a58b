#include "agent/programs/error_stream.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace gridfold::programs {
namespace {

// Counters travel with every partial and are held in memory. Hadoop's limits are about the same.
constexpr std::size_t kMaxCounters = 120;
constexpr std::size_t kMaxCounterNameBytes = 200;

constexpr std::size_t kShownBytes = 2000;  // Holds a traceback, and fits a screen.
constexpr std::string_view kCounterPrefix = "reporter:counter:";
constexpr std::string_view kStatusPrefix = "reporter:status:";

std::string_view last_bytes(std::string_view text) {
  return text.substr(text.size() - std::min(text.size(), kShownBytes));
}

// GROUP,NAME,AMOUNT
std::optional<std::pair<std::string_view, std::int64_t>> parse_counter(std::string_view text) {
  if (std::ranges::count(text, ',') != 2) return std::nullopt;
  text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
  text.remove_prefix(text.find_first_not_of(" \t"));
  const std::size_t comma = text.rfind(',');
  std::int64_t amount = 0;
  const auto [end, error] = std::from_chars(text.data() + comma + 1, text.data() + text.size(), amount);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return std::pair(text.substr(0, comma), amount);
}

}  // namespace

Result<> add_counter(Counters& counters, std::string_view name, std::int64_t amount) {
  std::int64_t& total = counters[std::string(name)];
  total = static_cast<std::int64_t>(static_cast<std::uint64_t>(total) + static_cast<std::uint64_t>(amount));
  if (counters.size() <= kMaxCounters && name.size() <= kMaxCounterNameBytes) return {};
  return fail(Errc::limit, "a job has at most {} counters, with names of at most {} bytes; count in its output instead",
              kMaxCounters, kMaxCounterNameBytes);
}

Result<> add_counters(Counters& counters, const Counters& more) {
  for (const auto& [name, amount] : more) GRIDFOLD_TRY(add_counter(counters, name, amount));
  return {};
}

Result<> ErrorStream::add(std::string_view bytes) {
  return lines_.add(bytes, [this](std::string_view line) { return add_line(line); });
}

Result<> ErrorStream::finish() {
  return lines_.finish([this](std::string_view line) { return add_line(line); });
}

Result<> ErrorStream::add_line(std::string_view line) {
  if (line.starts_with(kStatusPrefix)) {
    status_ = line.substr(kStatusPrefix.size(), kShownBytes);
    return {};
  }
  if (line.starts_with(kCounterPrefix)) {
    const auto counter = parse_counter(line.substr(kCounterPrefix.size()));
    if (counter) return add_counter(counters_, counter->first, counter->second);
  }
  if (tail_.size() > 2 * kShownBytes) tail_.erase(0, tail_.size() - kShownBytes);
  tail_.append("\n  ").append(last_bytes(line));
  return {};
}

std::string ErrorStream::last_words() const {
  std::string words = status_.empty() ? "" : "\nIts last status: " + status_;
  if (tail_.empty()) return words;
  const std::string_view shown = last_bytes(tail_);
  return fmt::format("{}\nThe end of its standard error:{}{}", words, shown.starts_with('\n') ? "" : "\n  ...", shown);
}

}  // namespace gridfold::programs
