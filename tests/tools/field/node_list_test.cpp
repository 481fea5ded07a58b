#include "tools/field/node_list.hpp"

#include "agent/node/config.hpp"
#include "tests/support/support.hpp"

namespace gridfold::field {
namespace {

using test::must;
using test::must_fail;

std::string names_and_hosts(const NodeList& list) {
  std::string text;
  for (const ListedNode& node : list.nodes) text += node.name + (node.host == node.name ? "" : "=" + node.host) + ' ';
  return text;
}

TEST_CASE("a list is read as people save it") {
  const std::pair<const char*, const char*> cases[] = {
      {"a\nb", "a b "},
      {"\xEF\xBB\xBF"
       "a \r\n\r\n\t\"b\"\r\n",
       "a b "},
      {"a\rb\r", "a b "},
      {"# name, site\na  # by the door, left\n#c\nb,,\n", "a b "},
      {"Gateways\na\nb\n", "a b "},
      {"a\ngateway\n", "a gateway "},
      {"Gateways\n\nName\na\nName\nb\n", "a b "},
      {"Spring 2027;;\n#;Gateway name;Notes\n1;a;\"x;\ny\"\n;;\n2;b;caf\xE9, 3\n", "a b "},
      {"IP address\tName\n10.0.0.7\ta\n10.0.0.8\t\n", "a=10.0.0.7 10.0.0.8 "},
      {"name,gateway\na,10.0.0.1\nb,10.0.0.1\n", "a b "},
      {"pi@a.example\nssh://pi@b:2222\nroot@fd00::7\nssh://[fd00::8]\n",
       "a.example=pi@a.example b=ssh://pi@b:2222 fd00--7=root@fd00::7 fd00--8=ssh://[fd00::8] "},
  };
  const test::Scratch scratch;
  for (const auto& entry : cases)
    CHECK(names_and_hosts(must(read_node_list(scratch.write("list", entry.first)))) == entry.second);
}

TEST_CASE("a doubtful list is refused, with the line") {
  const std::pair<std::string_view, const char*> cases[] = {
      {"\n# none\n", "list: it lists no node"},
      {"name\n", "list: it lists no node"},
      {"a\nSubstation #12\n", "line 2: \"Substation #12\" is no name or host"},
      {"a, b\n", "line 1: put one node on a line"},
      {"name\na, b\n", "line 2: the row has more cells than the header"},
      {"a\nb\nA\n", "line 3: the name A is in line 1 too"},
      {"name,host\na,x\nb,x\n", "line 3: the host x is in line 2 too"},
      {"name,site\n,north\n", "line 2: the row has neither"},
      {"-oSomething\n", "is no name or host"},
      {"a$(b)\n", "is no name or host"},
      {"name,host\n../a,x\n", "line 2: name must be"},
      {"name,site\na,Elm Street\n", "line 2: site must be"},
      {"name,role\na,opertor\n", "did you mean operator?"},
      {"name,profile\na,raspberry\n", "did you mean raspberry-pi?"},
      {{"\xFF\xFE"
        "a\0",
        4},
       "save it as CSV or text, in UTF-8"},
  };
  const test::Scratch scratch;
  for (const auto& entry : cases)
    CHECK_CONTAINS(must_fail(read_node_list(scratch.write("list", entry.first))).message, entry.second);
}

TEST_CASE("a row's cells and profile make its settings, and an unused column is named") {
  const test::Scratch scratch;
  scratch.write("own.toml", "# Mine.\n[limits]\nmemory_mb = 99\n");
  const auto file = scratch.write("list", "name,site,role,profile,advertize\na,north,Operator,own.toml,x\nb\n");
  const NodeList list = must(read_node_list(file, {.profile = "lte-gateway"}));
  CHECK(list.notes == std::vector<std::string>{"the column advertize is not used; did you mean advertise?"});
  CHECK(list.nodes.at(0).role == "operator");
  CHECK(list.nodes.at(0).settings == "site = \"north\"\nname = \"a\"\n# Mine.\n[limits]\nmemory_mb = 99\n");
  CHECK(list.nodes.at(0).options == std::vector<std::string>{"--name=a", "--site=north"});
  CHECK(list.nodes.at(1).dial_out_only);
  CHECK(must(parse_config("", list.nodes.at(1).settings)).monthly_mb > 0);
}

TEST_CASE("files that are not sent along, and NAT without a cap, are each named once") {
  const test::Scratch scratch;
  const auto own = scratch.write("own.toml", "[source.m]\nkind = \"influx\"\ntoken_file = \"m.token\"\n");
  const NodeList list = must(read_node_list(scratch.write("list", "a\nb\n"), {.profile = own, .dial_out_only = true}));
  REQUIRE(list.notes.size() == 2);
  CHECK_CONTAINS(list.notes[0], "m.token, which is not sent along");
  CHECK_CONTAINS(list.notes[1], "without monthly_mb");
}

}  // namespace
}  // namespace gridfold::field
