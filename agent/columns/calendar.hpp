// Time zones, and timestamps as text. Timestamps are nanoseconds since 1970 UTC, so they span 1678 to 2262.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold {

inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr std::int64_t kNanosPerDay = 86'400 * kNanosPerSecond;

// An IANA zone. Cheap to copy, and safe to share between threads.
class Zone {
 public:
  Zone() = default;  // UTC, which reads no file.
  [[nodiscard]] static Result<Zone> named(std::string_view name);
  [[nodiscard]] std::string_view name() const;

  // From `begin` until just before `end`, clocks show UTC plus `offset`. Callers keep it while their stamps stay in it.
  struct Period {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t offset;
  };
  [[nodiscard]] Period period_at(std::int64_t utc) const;

  // When clocks showed `local`. Repeated: `first` and `second` differ. Skipped: both are the moment of the jump.
  struct Moments {
    enum class Kind : std::uint8_t { unique, repeated, skipped } kind;
    std::int64_t first;
    std::int64_t second;
  };
  [[nodiscard]] Moments moments_of(std::int64_t local) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

// The whole years that a timestamp holds, with room to add any time of day and offset.
inline constexpr int kFirstYear = 1678;
inline constexpr int kLastYear = 2261;

// The start of a day, as if in UTC. nullopt where there is no such day, or it is outside those years.
[[nodiscard]] std::optional<std::int64_t> midnight_of(int year, int month, int day);

// A date and time as written: `local` counts nanoseconds as if the clock showed UTC.
struct Stamp {
  std::int64_t local = 0;
  std::optional<std::int64_t> offset;  // In nanoseconds, where the text states one.
};

// ISO 8601: a date, then optionally `T` or a space, a time, and `Z` or an offset. nullopt for anything else.
[[nodiscard]] std::optional<Stamp> parse_iso_stamp(std::string_view text);

// Appends "2024-03-31T03:00:00+02:00", with `Z` for no offset, and a fraction (3, 6 or 9 digits) only if any.
void append_timestamp(std::string& out, std::int64_t utc, const Zone& zone);
[[nodiscard]] std::string timestamp_text(std::int64_t utc, const Zone& zone = Zone());

// What this machine's clock shows, which may be wrong and may step either way.
[[nodiscard]] std::int64_t wall_clock_now();

}  // namespace gridfold
