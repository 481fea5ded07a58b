// Zones against the C library's, and timestamps as text.
#include "agent/columns/calendar.hpp"

#include <cstdlib>
#include <limits>
#include <random>

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kHour = 3600 * kNanosPerSecond;

std::int64_t local(std::string_view text) {
  const std::optional<Stamp> stamp = parse_iso_stamp(text);
  REQUIRE_MESSAGE(stamp.has_value(), text);
  return stamp.value_or(Stamp{}).local;
}

std::string written(std::int64_t utc, const Zone& zone = {}) {
  std::string text;
  append_timestamp(text, utc, zone);
  return text;
}

TEST_CASE("zones agree with GNU date at every change of the clocks, long after 2037 too") {
  const test::Scratch scratch;
  for (const char* name : {"Europe/Berlin", "Europe/Dublin", "America/Nuuk", "America/Santiago", "Australia/Lord_Howe",
                           "Asia/Jerusalem", "Asia/Kolkata", "Africa/Casablanca", "Pacific/Chatham"}) {
    const Zone zone = test::must(Zone::named(name));
    std::string stamps;
    std::string ours;
    const std::int64_t last = local("2261-01-01");
    for (std::int64_t at = local("1975-01-01");; at = std::min(zone.period_at(at).end, last)) {
      for (const std::int64_t utc : {at - kNanosPerSecond, at, at + 100 * kNanosPerDay}) {
        stamps += fmt::format("@{}\n", utc / kNanosPerSecond);
        std::string text = written(utc, zone);
        if (text.back() == 'Z') text.replace(text.size() - 1, 1, "+00:00");
        ours += text + "\n";
      }
      if (at == last) break;
    }
    const std::string file = test::shell_quoted(scratch.write("stamps", stamps).string());
    const bool agree = test::run_shell(fmt::format("TZ={} date -Iseconds -f {}", name, file)).out == ours;
    CHECK_MESSAGE(agree, std::string(name));
  }
}

TEST_CASE("a local time is unique, repeated or skipped") {
  using Kind = Zone::Moments::Kind;
  const Zone berlin = test::must(Zone::named("Europe/Berlin"));
  const struct {
    const char* shown;
    Kind kind;
    const char* first;
    const char* second;
  } cases[] = {
      {"2024-03-31 01:59", Kind::unique, "2024-03-31 00:59", "2024-03-31 00:59"},
      {"2024-03-31 02:30", Kind::skipped, "2024-03-31 01:00", "2024-03-31 01:00"},
      {"2024-03-31 03:00", Kind::unique, "2024-03-31 01:00", "2024-03-31 01:00"},
      {"2024-10-27 02:00", Kind::repeated, "2024-10-27 00:00", "2024-10-27 01:00"},
      {"2024-10-27 03:00", Kind::unique, "2024-10-27 02:00", "2024-10-27 02:00"},
      {"2099-10-25 02:30", Kind::repeated, "2099-10-25 00:30", "2099-10-25 01:30"},
  };
  for (const auto& c : cases) {
    INFO(std::string(c.shown));
    const Zone::Moments moments = berlin.moments_of(local(c.shown));
    CHECK(moments.kind == c.kind);
    CHECK(moments.first == local(c.first));
    CHECK(moments.second == local(c.second));
  }
}

TEST_CASE("only IANA names are zones") {
  for (const char* name : {"", "Europe", "Europe/", "Mars/Olympus", "../zoneinfo/UTC", "/UTC", "zone.tab", "localtime",
                           "right/Europe/Berlin", "+02:00"}) {
    CHECK_CONTAINS(test::must_fail(Zone::named(name)).message, "unknown time zone");
  }
  CHECK(test::must(Zone::named("Etc/UTC")).name() == "UTC");
  CHECK(test::must(Zone::named("Etc/GMT-1")).period_at(0).offset == kHour);
}

TEST_CASE("TZDIR names the zones' folder, and a file that is cut short there is refused") {
  const std::string berlin = test::read_file("/usr/share/zoneinfo/Europe/Berlin");
  const test::Scratch scratch;
  ::setenv("TZDIR", scratch.path().c_str(), 1);
  scratch.write("Whole", berlin);
  CHECK(Zone::named("Whole").value_or(Zone()).period_at(local("2024-07-01")).offset == 2 * kHour);
  for (std::size_t size = berlin.size() - 1; size > 20; size -= 13) {
    scratch.write("Short", berlin.substr(0, size));
    CHECK_MESSAGE(!Zone::named("Short"), size);
  }
  ::unsetenv("TZDIR");
}

TEST_CASE("ISO stamps") {
  CHECK(local("1970-01-02T00:00:01.5") == kNanosPerDay + 1'500'000'000);
  CHECK(local("1970-01-01 24:00") == kNanosPerDay);
  CHECK(parse_iso_stamp("2024-01-01T00:00-0530").value_or(Stamp{}).offset == -11 * kHour / 2);
  for (const char* text : {"", "2023-02-29", "2024-13-01", "2024-01-01T", "2024-01-01 24:01", "2024-01-01 10:60",
                           "2024-01-01 10:00 x", "2024-01-01 10:00+1", "9999-01-01", "2024-01-01 1:00:00.0000000001"}) {
    CHECK_MESSAGE(!parse_iso_stamp(text), std::string(text));
  }
  CHECK(written(-1'000'000) == "1969-12-31T23:59:59.999Z");
  CHECK(written(std::numeric_limits<std::int64_t>::min()) == "1677-09-21T00:12:43.145224192Z");
}

TEST_CASE("a written stamp reads back as the same moment") {
  const Zone zone = test::must(Zone::named("America/St_Johns"));
  std::mt19937_64 random(1);
  std::uniform_int_distribution<std::int64_t> any(local("1679-01-01"), local("2261-01-01"));
  for (int i = 0; i < 2000; ++i) {
    const std::int64_t utc = any(random);
    const Stamp stamp = parse_iso_stamp(written(utc, zone)).value_or(Stamp{});
    REQUIRE(stamp.local - stamp.offset.value_or(0) == utc);
    const Zone::Moments moments = zone.moments_of(stamp.local);
    REQUIRE((moments.first == utc || moments.second == utc));
  }
}

}  // namespace
}  // namespace gridfold
