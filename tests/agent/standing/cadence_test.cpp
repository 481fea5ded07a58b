// Where periods begin and end.
#include "agent/standing/cadence.hpp"

#include "tests/support/support.hpp"

namespace gridfold::standing {
namespace {

struct CadenceCase {
  const char* every;
  const char* zone;
  const char* within;
  std::string period;
};

TEST_CASE("periods follow the zone's calendar") {
  const std::vector<CadenceCase> cases{
      {"15m", "", "2024-05-01T10:14:59Z", "2024-05-01T10:00:00Z 2024-05-01T10:15:00Z"},
      {"1h", "", "1969-12-31T23:30:00Z", "1969-12-31T23:00:00Z 1970-01-01T00:00:00Z"},
      {"1h", "Asia/Kolkata", "2024-05-01T10:00:00Z", "2024-05-01T09:30:00Z 2024-05-01T10:30:00Z"},
      {"1h", "Europe/Berlin", "2024-10-27T01:10:00Z", "2024-10-27T01:00:00Z 2024-10-27T02:00:00Z"},
      {"6h", "Europe/Berlin", "2024-03-31T02:00:00Z", "2024-03-30T23:00:00Z 2024-03-31T04:00:00Z"},
      {"1d", "Europe/Berlin", "2024-03-31T12:00:00Z", "2024-03-30T23:00:00Z 2024-03-31T22:00:00Z"},
      {"1d", "Europe/Berlin", "2024-10-27T22:59:00Z", "2024-10-26T22:00:00Z 2024-10-27T23:00:00Z"},
      {"1d", "America/Sao_Paulo", "2018-11-04T12:00:00Z", "2018-11-04T03:00:00Z 2018-11-05T02:00:00Z"},
      {"1w", "", "2024-05-05T23:00:00Z", "2024-04-29T00:00:00Z 2024-05-06T00:00:00Z"},
      {"1mo", "Europe/Berlin", "2024-02-29T22:59:00Z", "2024-01-31T23:00:00Z 2024-02-29T23:00:00Z"},
      {"3mo", "", "1999-11-15T00:00:00Z", "1999-10-01T00:00:00Z 2000-01-01T00:00:00Z"},
      {"1y", "", "2261-06-01T00:00:00Z", "2199-01-01T00:00:00Z 2200-01-01T00:00:00Z"}};
  for (const CadenceCase& one : cases) {
    const Cadence cadence = test::must(Cadence::parse(one.every, one.zone));
    const PeriodNumber period = cadence.period_at(parse_iso_stamp(one.within).value_or(Stamp()).local);
    CHECK(timestamp_text(cadence.start_of(period)) + " " + timestamp_text(cadence.start_of(period + 1)) == one.period);
  }
  for (const char* wrong : {"", "15", "0s", "-1h", "1.5h", "13mo", "99999999999999999999d"}) {
    CHECK_CONTAINS(test::must_fail(Cadence::parse(wrong, "")).message, "is not a period");
  }
}

}  // namespace
}  // namespace gridfold::standing
