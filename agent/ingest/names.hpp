// Column names from headers, and what a name says about its column.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridfold {

// Lower case, with each inner run of punctuation or spaces as one `_`: "energy(kWh/hh)" is "energy_kwh_hh".
// A sign that tells a direction is spelled out, so that "A+" and "A-" stay two columns.
[[nodiscard]] std::string normal_name(std::string_view header);

[[nodiscard]] std::vector<std::string_view> split_at(std::string_view text, char separator);
[[nodiscard]] bool is_among(std::string_view word, std::string_view list);  // `list` has a space between words.

// The functions below take a normal name.
[[nodiscard]] bool names_a_time(std::string_view name);
[[nodiscard]] bool names_a_clock(std::string_view name);                  // The time of day of a reading.
[[nodiscard]] bool names_utc(std::string_view name);                      // And no offset from it.
[[nodiscard]] bool names_a_zone(std::string_view name, bool holds_text);  // Of time, or an offset from UTC.
[[nodiscard]] bool names_an_end(std::string_view name);
[[nodiscard]] bool names_a_total(std::string_view name);
[[nodiscard]] bool names_a_secondary_time(std::string_view name);  // An interval's end, or when a row was recorded.

enum class Meaning : std::uint8_t {
  device_id,  // meter_id, serial, mpan
  device,     // meter, feeder: an id, unless it holds measurements
  some_id,    // id, lclid, name: a device's, or a row's
  label,      // status, note, code: never a key, and text even where some of it is digits
  money,      // cost, price: never a key
  unknown,
};
[[nodiscard]] Meaning meaning_of(std::string_view name);

}  // namespace gridfold
