// Line protocol over HTTP, from curl and from InfluxDB's own client.
#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

TEST_CASE_FIXTURE(InfluxGateway, "acknowledged rows survive a kill, count once, and a bad value costs only itself") {
  if (!find_program("curl")) return;
  listen();
  const char* const twice = R"(printf 'r,meter=m1 kw=5 1\nr,meter=m1 kw=7 2\n')";
  CHECK(post(twice, "/write?db=any&precision=s") == "204");
  CHECK(post(std::string(twice) + " | gzip", "/api/v2/write?bucket=b&precision=s", "-H 'Content-Encoding: gzip'") ==
        "204");
  const std::string partial = post(R"(printf 'f v=1.5 1\nf v=2i 2\nf v="ERR" 3\nf v=3.5 4')", "/write");
  CHECK_CONTAINS(partial, "partial write: line 3: 'ERR' does not fit column v of table f, which is DOUBLE dropped=1");
  CHECK(partial.ends_with("400"));
  CHECK(post("echo f v=4.5 4", "/write") == "204");
  CHECK(state().rejects == 1);
  CHECK(state().replaced == 1);
  CHECK_CONTAINS(output_of("gridfold status"), "'ERR' does not fit");

  start();
  CHECK(ask("SELECT count(*), sum(kw), max(ts) FROM r") == "2,12,1970-01-01T00:00:02Z\n");
  CHECK(ask("SELECT count(*), sum(v) FROM f") == "3,8\n");
  CHECK(agent->stop() == 0);
}

TEST_CASE_FIXTURE(InfluxGateway, "InfluxDB's client writes with the token as its password, and nobody without it") {
  if (!find_program("curl") || !find_program("influx")) return;
  scratch.write("node/token", "open sesame\n");
  listen("token_file = 'token'");
  std::string dump = "# DDL\nCREATE DATABASE grid\n# DML\n# CONTEXT-DATABASE: grid\n";
  for (int row = 0; row < 12'000; ++row) dump += fmt::format("r,meter={} kw={} {}\n", row % 7, row, 1704067200 + row);
  scratch.write("dump", dump);
  output_of(fmt::format(
      "influx -host {} -port {} -username any -password 'open sesame' -import -path dump -precision s", host, port));
  CHECK(ask("SELECT count(*), sum(kw), max(meter) FROM r") == "12000,71994000,6\n");

  CHECK(post("echo t v=1", "/write").ends_with("401"));
  CHECK(post("echo t v=1", "/write", "-H 'Authorization: Token open'").ends_with("401"));
  CHECK(post("echo t v=1", "/api/v2/write", "-H 'Authorization: Token open sesame'") == "204");
  CHECK(post("echo t v=1", "/write?u=any&p=open+sesame") == "204");
  CHECK(ask("SELECT count(*) FROM t") == "2\n");
}

TEST_CASE_FIXTURE(InfluxGateway, "what is too large, damaged or from a web page is refused, and later writes work") {
  if (!find_program("curl")) return;
  listen();
  const char* const packed = "-H 'Content-Encoding: gzip'";
  CHECK(post("yes \"#$(printf %9999s)\" | head -c 26000000 | gzip -1", "/write", packed).ends_with("413"));
  CHECK(post("head -c 3000000 /dev/zero", "/write").ends_with("413"));
  CHECK_CONTAINS(post("echo plain v=1", "/write", packed), "the gzip data is damaged");
  CHECK(post("echo t v=1", "/write", "-H 'Origin: http://example.com'").ends_with("401"));
  CHECK(post("echo t v=1", "/write") == "204");
}

TEST_CASE_FIXTURE(InfluxGateway,
                  "different quantities stay apart, declared tags may come late, and seconds are not 1970") {
  if (!find_program("curl")) return;
  listen("table = 'one'\ntags = ['meter', 'phase']");
  CHECK(post(R"(printf 'volts,meter=a value=230 1\namps,meter=a value=5,A+=10,A-=3 1')", "/write") == "204");
  CHECK(post("echo volts,meter=a,phase=b value=231 1", "/write") == "204");
  CHECK_CONTAINS(post("echo volts,meter=a value=1 1706725800", "/write"), "is in 1970; name the precision");
  CHECK(ask("SELECT phase, volts, amps, a_plus, a_minus FROM one ORDER BY phase") == "\"\",230,5,10,3\nb,231,,,\n");
}

TEST_CASE_FIXTURE(Gateway, "a source's wrong settings are refused with their line and cure") {
  const std::pair<const char*, const char*> cases[] = {
      {"kind = 'influx'\nlisten = '0.0.0.0:8086'",
       "gridfold.toml:4: listen lets other machines write, so it needs token_file"},
      {"kind = 'mqt'\ntopic = 'a'", "kind must be one of"},
      {"kind = 'mqtt'\ntopik = 'a'", "did you mean topic?"},
      {"kind = 'mqtt'\ntopic = 'a/#/b'", "# only as the last"},
      {"kind = 'modbus'\nserial = 'line'\nregisters.v = { type = 'f32' }", "the one address of v"},
      {"kind = 'folder'\npath = 'in'\nstamps = 'middle'", "--stamps takes start or end"},
  };
  for (const auto& [source, words] : cases) {
    configure(source);
    CHECK_CONTAINS(run("gridfold status").err, words);
  }
}

}  // namespace
}  // namespace gridfold::test
