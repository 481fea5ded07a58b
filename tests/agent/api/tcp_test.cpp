// The API on TCP, as curl and Python meet it: the token, origins, what it may do, TLS, and crowds.
#include <array>
#include <list>

#include "agent/api/endpoints.hpp"
#include "agent/node/inet_socket.hpp"
#include "agent/node/network_api.hpp"
#include "tests/agent/api/fixtures.hpp"
#include "tests/support/python.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// An agent's two listeners over a scripted service. Whatever it listens on, its address is given as loopback.
struct OnTcp : Served {
  explicit OnTcp(ApiSettings settings = {"127.0.0.1:0"}) { start(std::move(settings)); }

  void start(ApiSettings settings) {
    network.reset();
    network.emplace(scratch.path(), Config{.name = "north", .advertise = "localhost:1", .api = std::move(settings)},
                    site);
  }

  [[nodiscard]] api::NetworkAccess access() const { return must(api::network_access(scratch.path())); }
  [[nodiscard]] std::string fault() const { return must_fail(api::network_access(scratch.path())).message; }
  [[nodiscard]] std::string port() const { return HostAndPort::of(access().url).port; }

  // In the folder, with $URL and $TOKEN, and `ask`, which is curl with the token.
  Finished run(std::string_view script) {
    const api::NetworkAccess now = access();
    service.meet();
    Finished finished =
        run_shell(fmt::format("cd {}; export no_proxy='*' URL={} TOKEN={}\n"
                              "ask() {{ curl -sS --max-time 60 -H \"Authorization: Bearer $TOKEN\" \"$@\"; }}\n{}",
                              shell_quoted(scratch.path().native()), shell_quoted(now.url), now.token, script));
    service.meet();
    return finished;
  }

  std::string status_of(std::string_view command) {
    return run(fmt::format("{} -o body -w '%{{http_code}}'", command)).out;
  }

  [[nodiscard]] api::Socket dial() const {
    api::Socket socket = must(open_inet_socket({"127.0.0.1", port()}, SocketUse::dial_tcp));
    socket.set_patience(60s);
    return socket;
  }

  [[nodiscard]] api::Socket start_job() const {
    api::Socket socket = dial();
    must(socket.write(fmt::format("GET /v1/query?sql= HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n",
                                  access().token)));
    return socket;
  }

  std::optional<NetworkApi> network;
};

constexpr std::string_view kCsvQuery = "\"$URL/v1/query?sql=SELECT+1&format=csv\"";

TEST_CASE("a request with no token, or from another origin, gets nothing") {
  if (!find_program("curl")) return;
  OnTcp agent;
  for (const api::Route& route : api::routes()) {
    INFO(route.path);
    const std::string call = fmt::format("-X {} $URL{}", route.method, route.path);
    CHECK(agent.status_of("curl -s " + call) == "401");
    CHECK(agent.status_of("ask -H 'Origin: https://example.org' " + call) == "403");
  }
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"curl -s $URL/v1/statu", "401"},
      {"curl -s \"$URL/v1/status?token=$TOKEN\"", "401"},
      {"curl -s -u \":$TOKEN\" $URL/v1/status", "401"},
      {"curl -s -H 'Authorization: Bearer ' $URL/v1/status", "401"},
      {"curl -s -H \"Authorization: Bearer ${TOKEN%?}\" $URL/v1/status", "401"},
      {"curl -s -H \"Authorization: Bearer ${TOKEN%?}x\" $URL/v1/status", "401"},
      {"curl -s --path-as-is $URL/../api.token", "401"},
      {"curl -s $URL/openapi.yaml", "401"},
      {"curl -s -X OPTIONS -H 'Origin: https://example.org' $URL/v1/jobs", "403"},
      {"ask -H 'Origin: null' $URL/v1/status", "403"},
      {"ask -H 'Origin: http://127.0.0.1:1' $URL/v1/status", "403"},
      {"ask -H 'Host: example.org' -H 'Origin: http://example.org' $URL/v1/status", "403"},
      {"ask -H 'Host: 127.0.0.1.example.org' $URL/", "403"},
      {"ask -H 'Host:' $URL/v1/status", "403"},
      {"ask -H \"Origin: $URL\" $URL/v1/status", "200"},
      {"ask -H 'Host: localhost:9000' -H 'Origin: http://localhost:9000' $URL/v1/status", "200"},
      {"ask -H 'Host: [::1]:9000' $URL/v1/status", "200"},
      {"curl -s -H \"authorization: bearer $TOKEN\" $URL/v1/status", "200"},
  };
  for (const auto& [command, status] : cases) CHECK_MESSAGE(agent.status_of(command) == status, command);
  CHECK(agent.service.started == 0);

  const std::string head = agent.run("ask -i $URL/v1/status").out;
  CHECK_CONTAINS(head, "Content-Security-Policy: default-src 'none'; script-src 'self';");
  CHECK_CONTAINS(head, "X-Content-Type-Options: nosniff");
  CHECK(head.find("Access-Control") == std::string::npos);
}

TEST_CASE("the token only reads") {
  if (!find_program("curl")) return;
  OnTcp agent;
  for (const std::string_view call : {
           R"(/v1/jobs -d '{"sql": "DELETE FROM readings"}')",
           R"x(/v1/jobs -d '{"kind": "sql", "arguments": ["/* SELECT */ dRoP TABLE readings"]}')x",
           R"(/v1/query?sql=DROP+TABLE+readings)",
           R"(/v1/jobs -d '{"kind": "stream", "arguments": ["t"], "options": {"mapper": "cat"}}')",
           R"(/v1/jobs -d '{"kind": "native", "arguments": ["t"], "options": {"program": "peaks"}}')",
           R"(/v1/jobs -d '{"sql": "SELECT 1", "detach": true}')",
           R"(/v1/query -G -d sql=1 -d detach=true)",
           R"(/v1/imports?table=t -d a,b)",
           R"(/v1/drops -d '{"table": "t"}')",
           R"(/v1/checks -d '{"discard": true}')",
           R"(/v1/invitations -d '{}')",
           R"(/v1/orders -d '{"action": "revoke", "names": ["n2"]}')",
           R"(/v1/access -d '{"new_token": true}')",
       }) {
    CHECK_MESSAGE(agent.status_of(fmt::format("ask $URL{}", call)) == "403", call);
  }
  CHECK(agent.status_of("curl -s --unix-socket agent.sock http://localhost/v1/query?sql=DROP+TABLE+t") == "403");
  CHECK(agent.service.started == 0);

  CHECK(agent.status_of(R"(ask $URL/v1/jobs -d '{"sql": "SELECT voltage_drop AS deleted FROM t"}')") == "200");
  CHECK(agent.status_of(R"(ask $URL/v1/jobs -d '{"kind": "wordcount", "arguments": ["drop"]}')") == "200");
  CHECK_FALSE(agent.service.last_job.exported);
}

TEST_CASE("a URL's parameters are a job's members, and one connection carries many calls") {
  if (!find_program("curl")) return;
  OnTcp agent;
  CHECK(agent.run("ask \"$URL/v1/query?sql=1&queue=5&partial=true&timeout_s=2.5&format=csv\"").out == kSampleCsv);
  CHECK(agent.service.last_job.arguments == std::vector<std::string>{"1"});
  CHECK(agent.service.last_job.queue == "5");
  CHECK(agent.service.last_job.partial);
  CHECK(agent.service.last_job.timeout == 2500ms);
  CHECK_CONTAINS(agent.run("ask \"$URL/v1/query?sql=1&partial=yes\"").out, "must be true or false");
  CHECK_CONTAINS(agent.run("ask \"$URL/v1/query?sql=1&sql=2\"").out, "more than once");
  CHECK_CONTAINS(agent.run("ask \"$URL/v1/query?sql=%FF\"").out, "not UTF-8");

  const std::string three = fmt::format("ask -w '%{{num_connects}}' -o a {0} -o b $URL/metrics -o c {0}", kCsvQuery);
  CHECK(agent.run(three).out == "100");
  CHECK(read_file(agent.scratch.path() / "c") == kSampleCsv);
}

TEST_CASE("curl and pandas tell a complete answer from a partial one, and from one that is cut off") {
  if (!find_program("curl") || !has_python_modules("pandas")) return;
  OnTcp agent({"0.0.0.0:0"});
  const std::string curl = fmt::format("ask --cacert api.crt -i {}", kCsvQuery);
  CHECK_CONTAINS(agent.run(curl).out, "Gridfold-Complete: true\r\n");
  agent.service.report.missing.assign(2000, {.name = std::string(128, 'n'), .since = "2024-05-01T08:00:00Z"});
  CHECK_CONTAINS(agent.run(curl).out, "Gridfold-Complete: false\r\nGridfold-Missing: nnn");

  agent.service.on_run = [](ResultSink& sink, const auto&) -> Result<JobReport> {
    GRIDFOLD_TRY(ScriptedService::send_sample(sink, 2000));
    return fail(Errc::io, "the disk failed");
  };
  constexpr int kCurlPartialFile = 18;
  CHECK(agent.run(curl).status == kCurlPartialFile);
  CHECK(agent.run("ask --cacert api.crt $URL/v1/query?sql=").status == kCurlPartialFile);
  const Finished pandas = agent.run(fmt::format(
      R"sh(SSL_CERT_FILE=api.crt {} -c 'import pandas, sys
pandas.read_csv(sys.argv[1], storage_options={{"Authorization": sys.argv[2]}})' {} "Bearer $TOKEN")sh",
      kDebianPython, kCsvQuery));
  CHECK_CONTAINS(pandas.err, "IncompleteRead");
}

TEST_CASE("off loopback there is only TLS, with a certificate that lasts") {
  if (!find_program("curl")) return;
  OnTcp agent({"0.0.0.0:0"});
  const fs::path& folder = agent.scratch.path();
  CHECK(agent.access().url == "https://localhost:" + agent.port());
  CHECK(agent.access().certificate == folder / "api.crt");
  CHECK(fs::status(folder / "api.key").permissions() == fs::perms{0600});

  constexpr int kCurlUntrusted = 60;
  CHECK(agent.run("ask $URL/v1/status").status == kCurlUntrusted);
  const Finished plain = agent.run(fmt::format("ask -i http://127.0.0.1:{}/v1/status", agent.port()));
  CHECK(plain.status != 0);
  CHECK(plain.out.empty());
  CHECK(agent.status_of("curl -s --cacert api.crt $URL/v1/status") == "401");

  fs::copy_file(folder / "api.crt", folder / "trusted.crt");
  agent.start({"0.0.0.0:0"});
  agent.service.on_run = [](ResultSink& sink, const auto&) {
    return ScriptedService::send_sample(sink, 5000).map([] { return JobReport(); });
  };
  CHECK(agent.run(fmt::format("ask --cacert trusted.crt {} | wc -l", kCsvQuery)).out == "15001\n");
  CHECK(agent.service.last_job.exported);
  agent.scratch.write("long.json", fmt::format(R"({{"sql": "{}"}})", std::string(300'000, 'x')));
  CHECK(agent.status_of(fmt::format("ask --cacert trusted.crt --connect-to ::127.0.0.1: --tls-max 1.2 -d @long.json "
                                    "https://north:{}/v1/jobs",
                                    agent.port())) == "200");
  CHECK(agent.service.last_job.arguments.at(0).size() == 300'000);
}

TEST_CASE("a user's certificate is served, and followed when it is renewed") {
  if (!find_program("curl") || !find_program("openssl")) return;
  OnTcp agent({"127.0.0.1:0", "site.crt", "site.key"});
  CHECK_CONTAINS(agent.fault(), "site.crt as a PEM certificate: No such file");
  const auto in_folder = [&](std::string_view script) {
    REQUIRE(run_shell(fmt::format("cd {}; {}", shell_quoted(agent.scratch.path().native()), script)).status == 0);
  };
  for (const std::string_view name : {"old", "new"}) {
    in_folder(
        fmt::format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={0} "
                    "-addext subjectAltName=DNS:grid.example.org -keyout {0}.key -out {0}.crt",
                    name));
  }
  in_folder("cp old.crt site.crt; cp new.key site.key");
  CHECK_CONTAINS(agent.fault(), "site.key as the PEM key of");

  in_folder("cp old.key site.key; touch -d 2020-01-01 site.*");
  CHECK(agent.access().url == "https://grid.example.org:" + agent.port());
  const auto trusting = [&](std::string_view file) {
    return agent.status_of(fmt::format("ask --connect-to ::127.0.0.1: --cacert {} $URL/v1/status", file));
  };
  in_folder("cp new.crt site.crt");
  CHECK(trusting("old.crt") == "200");
  in_folder("cp new.key site.key");
  CHECK(trusting("new.crt") == "200");
}

TEST_CASE("the token is private, outlasts a restart, and can be replaced at once") {
  if (!find_program("curl")) return;
  OnTcp agent;
  const fs::path file = agent.scratch.path() / kApiTokenFile;
  const std::string first = agent.access().token;
  CHECK(read_file(file) == first);
  CHECK(fs::status(file).permissions() == fs::perms{0600});
  agent.start({"127.0.0.1:0"});
  CHECK(agent.access().dashboard_link() == fmt::format("http://127.0.0.1:{}/#token={}", agent.port(), first));

  const std::string second = must(api::network_access(agent.scratch.path(), {.new_token = true})).token;
  CHECK(read_file(file) == second);
  CHECK(agent.status_of(fmt::format("TOKEN={} ask $URL/v1/status", first)) == "401");
  CHECK(agent.status_of("ask $URL/v1/status") == "200");

  fs::permissions(file, fs::perms{0644});
  agent.start({"127.0.0.1:0"});
  CHECK_CONTAINS(agent.fault(), "run chmod 600");
  fs::permissions(file, fs::perms{0600});
  agent.scratch.write(kApiTokenFile, "\n");
  CHECK_CONTAINS(agent.fault(), "run gridfold api --new-token");
  agent.scratch.write(kApiTokenFile, first + "\n");
  CHECK(agent.access().token == first);
}

TEST_CASE("a busy port stops no agent") {
  const OnTcp one({""});
  const OnTcp another({""});
  CHECK(one.port() != another.port());

  std::optional<OnTcp> holder(std::in_place, ApiSettings{"127.74.20.1:0"});
  const std::string address = "127.74.20.1:" + holder->port();
  OnTcp waiting({address});
  CHECK_CONTAINS(waiting.fault(), "cannot listen on " + address);
  CHECK(waiting.client->status());
  holder.reset();
  CHECK(eventually([&] { return api::network_access(waiting.scratch.path()).has_value(); }));

  waiting.start({"off"});
  CHECK_CONTAINS(waiting.fault(), R"(listen = "off")");
}

TEST_CASE("clients with no token keep out neither those with one nor the command line") {
  if (!find_program("curl")) return;
  OnTcp agent;
  std::atomic<bool> released = false;
  agent.service.on_run = [&](ResultSink& sink, const auto& abandoned) {
    while (!released && !abandoned()) std::this_thread::sleep_for(5ms);
    return ScriptedService::send_sample(sink, 1).map([] { return JobReport(); });
  };
  api::Socket running = agent.start_job();
  REQUIRE(eventually([&] { return agent.service.started == 1; }));

  std::list<api::Socket> crowd;
  for (std::size_t count = 0; count < 4 * api::kMaxNetworkCalls; ++count) {
    std::ignore = crowd.emplace_back(agent.dial()).write("GET /v1/sta");
  }
  CHECK(agent.status_of("ask $URL/v1/status") == "200");
  CHECK(agent.client->status());
  std::array<char, 12> start{};
  CHECK(crowd.front().read_some(start).value_or(0) == 0);

  released = true;
  must(running.read_some(start));
  CHECK(std::string_view(start.data(), start.size()) == "HTTP/1.1 200");
}

TEST_CASE("jobs over TCP are bounded, leave room for monitors, and end with their connections") {
  if (!find_program("curl")) return;
  OnTcp agent;
  agent.service.on_run = [](ResultSink&, const auto& abandoned) -> Result<JobReport> {
    while (!abandoned()) std::this_thread::sleep_for(20ms);
    return fail(Errc::cancelled, "abandoned");
  };
  std::list<api::Socket> callers;
  while (callers.size() < api::kMaxNetworkJobs) {
    callers.push_back(agent.start_job());
    REQUIRE(eventually([&] { return std::cmp_equal(agent.service.started.load(), callers.size()); }));
  }
  CHECK(agent.status_of("ask $URL/v1/query?sql=1") == "503");
  CHECK(agent.status_of("ask $URL/v1/jobs?about=result") == "503");
  CHECK(agent.status_of("ask $URL/metrics") == "200");
  CHECK(agent.client->status());
  callers.clear();
  CHECK(eventually([&] { return agent.site.jobs.cancelled == api::kMaxNetworkJobs; }));
}

TEST_CASE("the embedded files are served as they were written, packed or not") {
  if (!find_program("curl")) return;
  OnTcp agent;
  const fs::path source = GRIDFOLD_API_SOURCES;
  CHECK(agent.run("ask $URL/v1/openapi.yaml").out == read_file(source / api::kOpenApiFile));
  CHECK(agent.run("ask -H 'Accept-Encoding: gzip' $URL/v1/openapi.yaml | gunzip").out ==
        read_file(source / api::kOpenApiFile));
  for (const api::WebFile& file : api::web_files()) {
    const fs::path written = source / "dashboard" / file.name;
    if (!fs::exists(written)) continue;
    const std::string_view path = file.name == "index.html" ? "" : file.name;
    CHECK(agent.run(fmt::format("curl -sSf --compressed $URL/{}", path)).out == read_file(written));
  }
}

}  // namespace
}  // namespace gridfold::test
