// A kind's own options.
#include <array>

#include "agent/kinds/kind.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

TEST_CASE("a kind gets only the options that it declares, each within its range") {
  static constexpr std::array kDeclared{KindOption{"count", "N", ""}, KindOption{"quick", "", ""},
                                        KindOption{"tag", "TEXT", "", true}};
  const auto given = [](const char* name, std::vector<std::string> values) {
    return GivenOptions(GivenOptions::Values{{name, std::move(values)}});
  };
  const auto refusal = [&](const GivenOptions& options) { return must_fail(options.check("k", kDeclared)).message; };
  CHECK(refusal(given("cont", {"1"})) == "k has no option --cont; did you mean --count?");
  CHECK(refusal(given("count", {"1", "2"})) == "--count is given more than once");
  CHECK(refusal(given("quick", {"yes"})) == "--quick is true or false; it is yes");
  must(given("tag", {"a", "b"}).check("k", kDeclared));

  CHECK(given("quick", {"true"}).flag("quick"));
  CHECK(must(GivenOptions().whole("count", 7, 1, 9)) == 7);
  CHECK(must(given("count", {"9"}).whole("count", 7, 1, 9)) == 9);
  CHECK(must(given("count", {"1e-3"}).real("count", 0, 0, 1)) == 0.001);
  for (const char* wrong : {"", "10", "-1", "2x", "nan"}) {
    CHECK_CONTAINS(must_fail(given("count", {wrong}).whole("count", 7, 1, 9)).message, "whole number from 1 to 9");
    CHECK(!given("count", {wrong}).real("count", 7, 1, 9));
  }
}

TEST_CASE("kinds that share an option agree on whether it is a flag") {
  std::map<std::string_view, bool> is_flag;
  for (const JobKind* kind : kJobKinds) {
    CHECK(!kind->summary.empty());
    for (const KindOption& option : kind->options) {
      CHECK(is_flag.emplace(option.name, option.value_name.empty()).first->second == option.value_name.empty());
    }
  }
}

}  // namespace gridfold::test
