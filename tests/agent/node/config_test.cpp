#include "agent/node/config.hpp"

#include "agent/node/addresses.hpp"
#include "agent/node/toml_reader.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using test::must;
using test::must_fail;

TEST_CASE("sources survive a rewrite of the file") {
  const test::Scratch scratch;
  scratch.write("gridfold.toml",
                "[source.panel]\nkind = 'modbus'\nserial = 'line'\nregisters.v = { input = 3, scale = 0.1 }\n");
  Config config = test::must(load_config(scratch.path()));
  config.site = "north";
  test::must(save_config(scratch.path(), config));
  const Config again = test::must(load_config(scratch.path()));
  CHECK(again.site == "north");
  CHECK(again.sources.all.at(0).kind == "modbus");
  CHECK((again == config));
}

TEST_CASE("a folder without a file has the defaults") {
  const test::Scratch folder;
  CHECK(must(load_config(folder.path() / "absent")) == Config{.name = host_name()});
}

TEST_CASE("every setting survives a save, which keeps the comments of a file that says the same") {
  const test::Scratch folder;
  Config config{"n1", "north", "[::]:9", "gw.example:7421", "127.0.0.2", true, 500, 15, 3, 0.25, 128};
  config.disk_mb = 500;
  config.api = {"[::]:0", "chain.pem", "key.pem"};
  config.tables = {{"a", {.keep_days = 30, .deletes_when_full = true, .copies = 2}}, {"b", {.never_export = true}}};
  must(save_config(folder.path(), config));
  CHECK(must(load_config(folder.path())) == config);

  const std::string commented = test::read_file(folder.path() / kConfigFile) + "# Mine.\n";
  folder.write(kConfigFile, commented);
  must(save_config(folder.path(), config));
  CHECK(test::read_file(folder.path() / kConfigFile) == commented);
}

TEST_CASE("a table has the copies of [all_tables], unless its heading says otherwise or keeps it here") {
  const Config config = must(parse_config("",
                                          "[all_tables]\ncopies = 3\n[table.aged]\nkeep_days = "
                                          "1\n[table.cheap]\ncopies = 1\n[table.secret]\nexport = 'never'"));
  CHECK(config.table("later").copies == 3);
  CHECK(config.table("aged").copies == 3);
  CHECK(config.table("cheap").copies == 1);
  CHECK(config.table("secret").copies == 1);
  CHECK((must(parse_config("", config_text(config, ""))) == config));
}

TEST_CASE("what join sets is edited into a file of any layout") {
  const std::pair<const char*, bool> cases[] = {
      {"# Mine.", true},
      {"# Mine.\r\nname='b'\r\n[network]\r\nlisten = 'a:1'\r\n", true},
      {"[network] # Mine.\n[source.s]\nkind = 'influx'\nlisten = '127.0.0.1:1'", true},
      {"# Mine.\nnetwork = { listen = 'a:1' }", false}};
  for (const auto& entry : cases) {
    Config config = must(parse_config("", entry.first));
    config.name = "a";
    config.listen = "b:2";
    config.dial_out_only = true;
    const std::string text = config_text(config, entry.first);
    CHECK((must(parse_config("", text)) == config));
    CHECK((text.find("# Mine.") != text.npos) == entry.second);
  }
}

TEST_CASE("a bad file gets one message with the line, the key and the cure") {
  const std::pair<const char*, const char*> cases[] = {
      {"[limits]\nthreds = 2", "gridfold.toml:2: unknown key threds; did you mean threads?"},
      {"\nthreads = 2", ":2: unknown key threads; it belongs under [limits]"},
      {"[network]\nname = 'a'", ":2: unknown key name; it belongs at the top"},
      {"[colours]", ":1: unknown key colours; the keys here are network, name, site, limits"},
      {"network = 4", ":1: network must be a heading: [network]"},
      {"name = 4", ":1: name must be text in double quotes"},
      {"name = 'a b'", ":1: name must be 1 to 128 letters"},
      {"name = ''", ":1: name must be 1 to 128 letters"},
      {"\n\nname = n1", ":3: this is not TOML"},
      {"[network]\nlisten = '7421'", ":2: listen must be HOST:PORT"},
      {"[network]\nlisten = 'a:65536'", ":2: listen must be HOST:PORT"},
      {"[network]\nadvertise = '0.0.0.0:1'", ":2: advertise must be an address that other nodes can dial"},
      {"[network]\ndial_from = '127.0.0.1:1'", ":2: dial_from must be an IP address"},
      {"[api]\nlisten = 'localhost:7420'", ":2: listen must be IP:PORT"},
      {"[api]\nlisten = '7420'", ":2: listen must be IP:PORT"},
      {"[api]\ncertificate = 'a.pem'", ":1: key is needed too"},
      {"[limits]\nthreads = -1", ":2: threads must be a whole number from 0 to 1024"},
      {"[limits]\nthreads = '2'", "to 1024, without quotes"},
      {"[limits]\nmemory_mb = 64.5", ":2: memory_mb must be a whole number from 16"},
      {"[limits]\ncpu_share = nan", ":2: cpu_share must be a number from 0.001 to 1024"},
      {"[table]\nkeep_days = 3", ":2: keep_days belongs under the heading of one table"},
      {"keep_days = 3\n[table.a]", ":1: unknown key keep_days; it belongs under [table.a]"},
      {"[table.a]\nkeep_days = 0", ":2: keep_days must be a whole number from 1"},
      {"[table.a]\nexport = 'no'", R"(:2: export must be "allowed" or "never")"},
      {"[table.a]\nexport = 'never'\ncopies = 2", ":3: copies would send rows"},
      {"[table.a]\nwhen_full = 'delete_oldest'", ":2: when_full needs a quota"},
      {"[table.A]\n[table.a]", ":2: a has two headings"},
      {"[limits]\ncpu_share = true", ":2: cpu_share must be a number"},
  };
  const test::Scratch folder;
  for (const auto& entry : cases) {
    folder.write(kConfigFile, entry.first);
    CHECK_CONTAINS(must_fail(load_config(folder.path())).message, entry.second);
  }
}

TEST_CASE("options are checked as a file is") {
  must(check_config({.name = "n1"}));
  const Error error = must_fail(check_config({.name = "n1", .listen = "here"}));
  CHECK(error.code == Errc::usage);
  CHECK_CONTAINS(error.message, "listen must be HOST:PORT");
}

TEST_CASE("a node advertises what it was told to, else where it listens, and never a wildcard") {
  CHECK(advertised_address({.advertise = "gw:1"}) == "gw:1");
  CHECK(advertised_address({.listen = "127.0.0.3:5"}) == "127.0.0.3:5");
  CHECK(advertised_address({}).ends_with(":7421"));
  CHECK(advertised_address({.listen = "0.0.0.0:6"}, "192.0.2.1:5").ends_with(":6"));
  CHECK_FALSE(advertise_problem(advertised_address({})));
}

TEST_CASE("repeated tables are read in order, and a fault names the line of its own") {
  const test::Scratch folder;
  const TomlReader top = must(TomlReader::open(folder.write("a.toml", "[[n]]\nto = ['x', 'y']\n[[n]]\non = true\n")));
  const std::vector<TomlReader> nodes = top.tables("n");
  REQUIRE(nodes.size() == 2);
  CHECK(nodes[0].texts("to") == std::vector<std::string>{"x", "y"});
  CHECK(nodes[1].flag("on") == true);
  must(top.finish());
  nodes[1].refuse("to", "is missing");
  CHECK_CONTAINS(must_fail(top.finish()).message, "a.toml:3: to is missing");
}

}  // namespace
}  // namespace gridfold
