// Numbers, stamps and names in single cells.
#include <cstdlib>
#include <random>

#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

std::string utc_text(const std::optional<CellStamp>& cell) {
  std::string text;
  if (cell) append_timestamp(text, cell->stamp.local - cell->stamp.offset.value_or(0), Zone());
  return text;
}

TEST_CASE("a decimal is the double that strtod gives") {
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    std::string text = random() % 2 == 0 ? "-" : "";
    for (const char* after : {".", ""}) {
      for (auto digits = 1 + random() % 10; digits > 0; --digits) text += static_cast<char>('0' + random() % 10);
      text += after;
    }
    REQUIRE(parse_number(text, DecimalMark::point) == std::strtod(text.c_str(), nullptr));
  }
}

TEST_CASE("spellings of numbers") {
  const std::pair<const char*, double> good[] = {{"+5", 5},          {".5", 0.5},
                                                 {"5.", 5},          {"1E3", 1000},
                                                 {"−2.5e-1", -0.25}, {"1,234,567.5", 1234567.5},
                                                 {"1 234", 1234},    {"1'234.5", 1234.5},
                                                 {"007", 7},         {"9007199254740992", 0x1p53}};
  for (const auto& c : good) CHECK_MESSAGE(parse_number(c.first, DecimalMark::point) == c.second, std::string(c.first));
  CHECK(parse_number("25.570,25", DecimalMark::comma) == 25570.25);
  for (const char* text : {"", "-", ".", "1,5", "0,123", "1,2345", "1.2.3", "1e", "e5", "1e999", "0x10", "inf", "--1",
                           "9007199254740993"}) {
    CHECK_MESSAGE(!parse_number(text, DecimalMark::point), std::string(text));
  }
}

TEST_CASE("the quick reading of a number takes only digits with one mark, and agrees with strtod") {
  std::mt19937 random(1);
  constexpr std::string_view kBytes = "0123456789012345678901234567890123456789...,/: \xB5\xFF";
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text(1 + random() % 15, ' ');
    for (char& byte : text) byte = kBytes[random() % kBytes.size()];
    const bool is_number =
        text.find_first_not_of("0123456789.") == text.npos && text.find('.') == text.rfind('.') && text != ".";
    double quick = -1;
    accepted += parse_plain_number(text, DecimalMark::point, quick) ? 1 : 0;
    if (quick != (is_number ? std::strtod(text.c_str(), nullptr) : -1)) FAIL(text);
  }
  CHECK(accepted > 5000);
}

TEST_CASE("spellings of one moment") {
  for (const char* text :
       {"2024-01-31 18:30", "2024/1/31T18:30:00.000", "31.01.2024, 18:30", "31/01/24 6:30 pm", "31-Jan-2024 18:30 UTC",
        "January 31, 2024 6:30:00PM", "2024-02-01T00:00+05:30", "2024-01-31 13:30:00 -0500", "2024-01-31 19:30 GMT+01",
        "31.01.2024 18:30 - 31.01.2024 18:45"}) {
    CHECK_MESSAGE(utc_text(parse_stamp(text, DateOrder::day_first)) == "2024-01-31T18:30:00Z", std::string(text));
  }
  for (const char* text : {"1706725800", "1706725800.0", "1706725800000", "1706725800000000", "1706725800000000000",
                           "202401311830", "20240131183000"}) {
    CHECK_MESSAGE(utc_text(parse_numeric_stamp(text)) == "2024-01-31T18:30:00Z", std::string(text));
  }
  CHECK(utc_text(parse_numeric_stamp("1509950000799999969")) == "2017-11-06T06:33:20.799999969Z");
  CHECK(utc_text(parse_stamp("1/2/2024 12:05 AM", DateOrder::month_first)) == "2024-01-02T00:05:00Z");
  for (const char* text : {"30/02/2024", "2024-01-31 25:00", "2024-01-31 13:00 PM", "2024-01-31 18:30 CET", "1.5",
                           "1.2.3", "2024-01-3118:30"}) {
    CHECK_MESSAGE(!parse_any_stamp(text), std::string(text));
  }
  for (const char* text : {"45342", "20241331", "202413311830", "9999999999999999999", "1706725800.x"}) {
    CHECK_MESSAGE(!parse_numeric_stamp(text), std::string(text));
  }
}

TEST_CASE("headers become names") {
  CHECK(normal_name("energy(kWh/hh)") == "energy_kwh_hh");
  CHECK(normal_name(" ZÄHLER - Nr. ") == "zähler_nr");
  const std::pair<const char*, const char*> signs[] = {{"A+", "a_plus"},
                                                       {"R- total", "r_minus_total"},
                                                       {"-A", "minus_a"},
                                                       {"Energy- (kWh)", "energy_minus_kwh"},
                                                       {"Wind+Solar", "wind_solar"},
                                                       {"Ein- und Ausgang", "ein_und_ausgang"},
                                                       {"L1-N", "l1_n"}};
  for (const auto& sign : signs) CHECK(normal_name(sign.first) == sign.second);
}

}  // namespace
}  // namespace gridfold
