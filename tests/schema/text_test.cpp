#include "schema/text.hpp"

#include "tests/support/support.hpp"

namespace gridfold {

using namespace std::chrono_literals;

TEST_CASE("sizes and times round up into the next unit") {
  CHECK(format_bytes(812) == "812 B");
  CHECK(format_bytes(3'449) == "3.4 kB");
  CHECK(format_bytes(999'700) == "1.0 MB");
  CHECK(format_duration(420us) == "0.4 ms");
  CHECK(format_duration(999'900us) == "1.0 s");
  CHECK(format_duration(200s) == "3 min 20 s");
  CHECK(format_duration(600s) == "10 min");
  CHECK(format_duration(3600s) == "1 h");
  CHECK(format_duration(5400s) == "1 h 30 min");
  CHECK(format_count(1'005'061) == "1,005,061");
}

TEST_CASE("a near name is suggested, and otherwise all are listed") {
  const std::vector<std::string> known{"meter", "volts", "kw"};
  CHECK(suggest("vlots", known, "columns") == "did you mean volts?");
  CHECK(suggest("wk", known, "columns") == "did you mean kw?");
  CHECK(suggest("METER", known, "columns") == "did you mean meter?");
  CHECK(suggest("met", known, "columns") == "did you mean meter?");
  CHECK(suggest("n9", std::vector<std::string>{"n1", "n2", "n3"}, "nodes") == "the nodes are n1, n2 and n3");
  CHECK(suggest("x", known, "columns") == "the columns are meter, volts and kw");
  CHECK(suggest("x", {}, "tables") == "there are no tables yet");
}

}  // namespace gridfold
