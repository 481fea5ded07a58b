// Where the statements of a script begin and end.
#include "tools/cli/statements.hpp"

#include "tests/support/support.hpp"

namespace gridfold::cli {

TEST_CASE("a statement ends with a semicolon outside quotes and comments, however the text arrives") {
  const std::string script = "-- a; b\nSELECT ';''', \"x;\" /* ; /* ; */ ; */\n; ;\n/* c */ SELECT 2; SELECT\n3 -- end";
  for (const std::size_t step : {std::size_t{1}, std::size_t{7}, script.size()}) {
    Statements statements;
    std::string seen;
    for (std::size_t at = 0; at < script.size(); at += step) {
      statements.add(script.substr(at, step));
      while (const auto statement = statements.next()) seen += fmt::format("{}<{}>", statements.line(), *statement);
    }
    CHECK(seen == "2<SELECT ';''', \"x;\" /* ; /* ; */ ; */\n;>4<SELECT 2;>");
    CHECK(statements.is_in_statement());
    CHECK(statements.take_rest() == "SELECT\n3 -- end");
    CHECK(!statements.take_rest());
  }
}

TEST_CASE("an open quote does not gather a script without end") {
  Statements statements;
  statements.add("SELECT '" + std::string(70'000, ';'));
  CHECK(statements.next().value_or("").size() == 70'008);
}

}  // namespace gridfold::cli
