// Runs each recipe of docs/cookbook.md on readings whose answers were worked out by hand.
#include "tests/agent/sql/harness.hpp"

namespace gridfold::test {

TEST_CASE("the cookbook's recipes give the right answers") {
  Table table({{"feeder", Type::text}, {"kw"}, {"volts"}, {"hz"}, {"kwh"}});
  table.schema.name = "readings";
  for (const char* row :
       {"00,a,f,10,230,50,500", "05,a,f,2,230,50,0", "10,a,f,2,200,49.7,501", "15,a,f,2,204,49.8,502",
        "00,b,f,1,231,,7", "05,b,f,8,229,,8", "10,b,f,3,230,,9", "00,f,f,,,,100", "15,f,f,,,,104.5"}) {
    table.add(split_text(fmt::format("2024-01-01 00:{},n1", row), ','));
  }
  table.add_reference("meters", {{"meter", Type::text}, {"tariff", Type::text}, {"transformer", Type::text}},
                      {{"a", "home", "t1"}, {"b", "home", "t1"}, {"c", "shop", "t2"}});
  table.add_reference(
      "tariffs", {{"tariff", Type::text}, {"valid_from", Type::timestamp}, {"valid_to", Type::timestamp}, {"price"}},
      {{"home", "2023-01-01", "2024-01-01 00:10", "0.2"}, {"home", "2024-01-01 00:10", "", "0.3"}});
  table.add_reference("transformers", {{"transformer", Type::text}, {"rating_kw", Type::integer}},
                      {{"t1", "20"}, {"t2", "50"}});
  const std::vector<std::string> want{"a,0.5; b,1",
                                      "f,11,1.64",
                                      "a,0.4; b,0.5",
                                      "a,2024-01-01T00:00:00Z,2; b,2024-01-01T00:00:00Z,2; f,2024-01-01T00:00:00Z,4.5",
                                      "a,1,1; b,2,NULL; f,0,4.5",
                                      "a,0.6; b,0.5",
                                      "t1,0.55",
                                      "c",
                                      "f,0.5",
                                      "a,2024-01-01T00:10:00Z,2024-01-01T00:15:00Z,200",
                                      "a,1; b,0.75; f,0.5",
                                      "a,0.001"};
  std::vector<std::string> answers;
  for (const std::string& part : split_text(read_file(GRIDFOLD_COOKBOOK), '`')) {
    if (part.starts_with("sql\n")) answers.push_back(answer(table, part.substr(3)));
  }
  REQUIRE(answers.size() == want.size());
  for (std::size_t i = 0; i < want.size(); ++i) CHECK(answers[i] == want[i]);
}

}  // namespace gridfold::test
