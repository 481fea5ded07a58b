#include "agent/ingest/names.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>
#include <vector>

#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kTimes =
    "ts tstp t time timestamp stamp datetime date day epoch unix unixtime hour datum zeit zeitstempel horodate fecha";
constexpr std::string_view kClocks = "time start_time starttime start from hour zeit uhrzeit von heure hora";
constexpr std::string_view kEnds = "end ending endtime enddate stop to until bis ende fin";
constexpr std::string_view kRecordTimes = "created updated modified received inserted installed install";
constexpr std::string_view kDevices =
    "meter smartmeter device sensor feeder substation station site transformer gateway inverter turbine charger pmu "
    "household house home building customer client account channel circuit phase bus line plant asset host series "
    "zähler zaehler zählpunkt compteur";
constexpr std::string_view kDeviceIds = "serial mpan mprn nmi ean prm pdl pod cups esiid eui deveui imei mac";
constexpr std::string_view kIdEndings = "id no nr num number nummer name code key ref serial uuid";
constexpr std::string_view kPlaces = "location region zone area room tag";
constexpr std::string_view kWordsInId =
    "grid offgrid ongrid valid invalid paid prepaid humid liquid fluid solid mid bid hybrid";
constexpr std::string_view kLabels =
    "status state flag flags quality estimated valid error alarm event mode unit units uom note notes comment "
    "comments remark remarks description tariff currency code postcode zip version firmware phone";
constexpr std::string_view kTotals = "total totals sum summe gesamt gesamtergebnis ergebnis somme suma totale totaal";
constexpr std::string_view kMoney = "cost price amount charge fee";

bool has_word(std::string_view name, std::string_view list) {
  return std::ranges::any_of(split_at(name, '_'), [list](std::string_view word) { return is_among(word, list); });
}

// "meter" from "meter_no" or "meterid". All of `name` where it has no such ending.
std::string_view without_id_ending(std::string_view name) {
  for (const std::string_view ending : split_at(kIdEndings, ' ')) {
    if (!name.ends_with(ending)) continue;
    const std::string_view stem = name.substr(0, name.size() - ending.size());
    if (stem.ends_with('_')) return stem.substr(0, stem.size() - 1);
    const std::string_view word = stem.substr(stem.rfind('_') + 1);
    if (is_among(word, kDevices) || is_among(word, kDeviceIds)) return stem;
  }
  return name;
}

// "plus" or "minus" where the sign that starts `rest` tells a direction of flow, as in "A+", "-R" or "Energy- (kWh)".
// It does not in "Wind+Solar" or "Ein- und Ausgang". `name` is what stands before it.
std::string_view direction_at(std::string_view name, bool after_gap, std::string_view rest) {
  if (rest[0] != '+' && rest[0] != '-') return {};
  const std::string_view word = rest[0] == '+' ? "plus" : "minus";
  const unsigned char next = rest.size() > 1 ? static_cast<unsigned char>(rest[1]) : ' ';
  if (name.empty()) return std::isalpha(next) != 0 ? word : "";
  if (after_gap || std::isalnum(next) != 0 || next >= 0x80 || next == '-' || next == '+') return {};
  const bool is_symbol = name.size() - (name.rfind('_') + 1) <= 2;
  return is_symbol || rest.find_first_not_of(' ', 1) == rest.find_first_of("([") ? word : "";
}

}  // namespace

std::string normal_name(std::string_view header) {
  std::string name;
  bool gap = false;
  const std::size_t size = header.size();
  while (!header.empty()) {
    if (!name.empty() || header.size() == size) {
      const std::string_view direction = direction_at(name, gap, header);
      if (!direction.empty()) name.append(name.empty() ? "" : "_").append(direction);
    }
    const std::int32_t character = take_character(header);
    const char category = character < 0 ? 'C' : utf8proc_category_string(character)[0];
    if (category != 'L' && category != 'M' && category != 'N') {
      gap = !name.empty();
      continue;
    }
    if (std::exchange(gap, false)) name += '_';
    std::array<utf8proc_uint8_t, 4> bytes{};
    name.append(bytes.data(), bytes.data() + utf8proc_encode_char(utf8proc_tolower(character), bytes.data()));
  }
  return name;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (std::size_t at = list.find(word); at != list.npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool names_a_time(std::string_view name) {
  return has_word(name, kTimes) || name.ends_with("time") || name.ends_with("stamp") || name.ends_with("date") ||
         name.ends_with("_at");
}

bool names_utc(std::string_view name) { return has_word(name, "utc") && name.find_first_of("123456789") == name.npos; }

bool names_a_clock(std::string_view name) { return is_among(name, kClocks); }

// An `offset` of numbers is as likely a sensor's.
bool names_a_zone(std::string_view name, bool holds_text) {
  return is_among(name, "tz timezone time_zone utc_offset gmt_offset tz_offset") || (name == "offset" && holds_text);
}

bool names_a_total(std::string_view name) { return has_word(name, kTotals); }

bool names_an_end(std::string_view name) { return has_word(name, kEnds); }

bool names_a_secondary_time(std::string_view name) { return names_an_end(name) || has_word(name, kRecordTimes); }

Meaning meaning_of(std::string_view name) {
  const auto last_word = [](std::string_view words) { return words.substr(words.rfind('_') + 1); };
  const std::string_view stem = without_id_ending(name);
  const std::string_view word = last_word(stem);
  if (is_among(word, kDeviceIds)) return Meaning::device_id;
  if (is_among(word, kDevices)) return stem == name ? Meaning::device : Meaning::device_id;
  if (has_word(name, kMoney)) return Meaning::money;
  if (has_word(name, kLabels)) return Meaning::label;
  const bool says_id = (name.ends_with("id") && !is_among(last_word(name), kWordsInId)) || name.starts_with("id_");
  return says_id || last_word(name) == "name" || is_among(word, kPlaces) ? Meaning::some_id : Meaning::unknown;
}

}  // namespace gridfold
