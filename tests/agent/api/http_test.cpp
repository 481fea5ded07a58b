// The server as other clients meet it: curl, and requests that are wrong.
#include <array>

#include "tests/agent/api/fixtures.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

Finished curl(Served& served, std::string_view target, std::string_view options) {
  served.service.meet();
  Finished finished = run_shell(fmt::format("curl -sS --noproxy '*' --max-time 20 --unix-socket {} {} {}",
                                            shell_quoted((served.scratch.path() / api::kSocketName).native()),
                                            shell_quoted(fmt::format("http://localhost{}", target)), options));
  served.service.meet();
  return finished;
}

// All that the server says before it closes the connection.
std::string response_to(const Served& served, std::string_view request) {
  std::optional<api::Socket> socket = must(api::Socket::connect_in(served.scratch.path(), 10s));
  REQUIRE(socket);
  must(socket->write(request));
  std::string response;
  std::array<char, 4096> piece{};
  while (const std::size_t count = must(socket->read_some(piece))) response.append(piece.data(), count);
  return response;
}

std::string post(std::string_view target, std::string_view body) {
  return fmt::format("POST {} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", target, body.size(), body);
}

TEST_CASE("curl runs jobs, and learns what a partial answer lacks") {
  if (!find_program("curl")) return;
  Served served;
  CHECK(curl(served, "/v1/jobs", R"(-d '{"sql": "SELECT 1", "format": "csv"}')").out == kSampleCsv);
  CHECK(served.service.last_job.kind == "sql");
  CHECK(served.service.last_job.arguments == std::vector<std::string>{"SELECT 1"});

  served.service.report.missing = {{.name = "n2", .since = "2024-05-01T08:00:00Z"},
                                   {.name = "a,b\r\n", .since = "2024-05-02T09:00:00Z"}};
  const std::string partial = curl(served, "/v1/jobs", R"(-i -d '{"kind": "wordcount", "arguments": ["t"]}')").out;
  CHECK_CONTAINS(partial,
                 "Content-Type: application/json\r\nGridfold-Complete: false\r\nGridfold-Missing: n2,a%2Cb%0D%0A\r\n");
  CHECK_CONTAINS(partial, R"("complete":false,"missing":["n2",)");
  CHECK_CONTAINS(partial, "Gridfold-Missing-Since: 2024-05-01T08:00:00Z,2024-05-02T09:00:00Z\r\n");
  CHECK_CONTAINS(partial, R"("missing_since":{"n2":"2024-05-01T08:00:00Z",)");
  CHECK_CONTAINS(curl(served, "/v1/jobs", R"(-d '{"sql": "", "format": "table"}')").out,
                 "\nPARTIAL: missing n2 since 2024-05-01T08:00:00Z, a,b\\r\\n since 2024-05-02T09:00:00Z\n");
  CHECK_CONTAINS(curl(served, "/v1/invitations", "-X POST").out, "token-3600");
  CHECK_CONTAINS(curl(served, "/v1/status", "").out, R"("coordinator":null)");
}

TEST_CASE("curl sees a job fail, whether early or late") {
  if (!find_program("curl")) return;
  Served served;
  std::atomic<int> batches = 1;
  served.service.on_run = [&batches](ResultSink& sink, const auto&) -> Result<JobReport> {
    GRIDFOLD_TRY(ScriptedService::send_sample(sink, batches));
    return fail(Errc::missing_node, "n3 is silent");
  };
  const std::string_view options = R"(-i -d '{"sql": "", "format": "csv"}')";
  const std::string early = curl(served, "/v1/jobs", options).out;
  CHECK(early.starts_with("HTTP/1.1 503"));
  CHECK_CONTAINS(early, "n3 is silent");

  batches = 2000;
  constexpr int kCurlPartialFile = 18;
  CHECK(curl(served, "/v1/jobs", options).status == kCurlPartialFile);
}

TEST_CASE("curl uploads a file, with its length or in chunks") {
  if (!find_program("curl")) return;
  Served served;
  const std::string contents(3'000'000, 'x');
  const std::string file = shell_quoted(served.scratch.write("big.csv", contents).native());
  for (const std::string& options : {"--data-binary @" + file, "-X POST -T - <" + file}) {
    CHECK_CONTAINS(curl(served, "/v1/imports?table=t&tag=site%3Dold+yard", options).out, R"("rows_read": 3000000)");
    CHECK(served.service.last_import.tags == std::vector<std::string>{"site=old yard"});
  }
  CHECK((served.service.imported == std::vector{contents, contents}));
}

TEST_CASE("a wrong request gets a status and the reason, and never reaches the service") {
  struct Case {
    std::string request;
    int status;
    std::string_view reason;
  };
  const std::vector<Case> cases{
      {"hello there\r\n\r\n", 400, "malformed HTTP"},
      {"GET /v1/status HTTP/1.0\r\n\r\n", 400, "needs HTTP/1.1"},
      {"GET /v1/status HTTP/1.1\r\nX: " + std::string(40'000, 'x') + "\r\n\r\n", 400, "header limit"},
      {"GET /v1/statu HTTP/1.1\r\n\r\n", 404, "did you mean /v1/status?"},
      {"PUT /v1/jobs HTTP/1.1\r\n\r\n", 405, "Allow: POST, GET"},
      {post("/v1/jobs?format=csv", "{}"), 400, "no parameters"},
      {post("/v1/jobs", "SELECT 1"), 400, "bad JSON: parse error at line 1"},
      {post("/v1/jobs", "{}"), 400, "either"},
      {post("/v1/jobs", "[]"), 400, "JSON object"},
      {post("/v1/jobs", R"({"sql":)" + std::string(50'000, '[') + std::string(50'000, ']') + "}"), 400, "flat"},
      {post("/v1/jobs", std::string(1'000'001, ' ')), 422, "limit of 1.0 MB"},
      {post("/v1/jobs", R"({"sql": "", "partail": true})"), 400, "did you mean partial?"},
      {post("/v1/jobs", R"({"sql": "", "format": "xml"})"), 400, "the formats are"},
      {post("/v1/jobs", R"({"sql": "", "threads": -1})"), 400, "whole number"},
      {post("/v1/jobs", R"({"sql": "", "timeout_s": 1e30})"), 400, "up to a year"},
      {post("/v1/jobs", R"({"kind": "k", "arguments": [1]})"), 400, "array of strings"},
      {post("/v1/drops", "{}"), 400, "a drop needs"},
      {post("/v1/imports", "a,b"), 400, "name of a table"},
      {post("/v1/imports?table=t&tags=a", "a,b"), 400, "did you mean tag?"},
      {post("/v1/imports?table=t%2", "a,b"), 400, "bad % escape"},
      {post("/v1/imports?table=t&text=yes", "a,b"), 400, "true or false"},
  };
  const Served served;
  for (const Case& wrong : cases) {
    const std::string response = response_to(served, wrong.request);
    CHECK_CONTAINS(response, fmt::format("HTTP/1.1 {} ", wrong.status));
    CHECK_CONTAINS(response, wrong.reason);
  }
  CHECK(served.service.started == 0);
}

TEST_CASE("HEAD gets the status of the health, and never a body") {
  const Served served;
  for (const auto& [path, status] : {std::pair("/v1/health", "200"), {"/v1/query?sql=1", "405"}}) {
    const std::string response =
        response_to(served, fmt::format("HEAD {} HTTP/1.1\r\nConnection: close\r\n\r\n", path));
    CHECK(response.substr(9, 3) == status);
    CHECK(response.find("\r\n\r\n") == response.size() - 4);
  }
}

TEST_CASE("a reader that leaves in the middle of an answer has cancelled its job") {
  Served served;
  served.service.on_run = [](ResultSink& sink, const auto&) {
    return ScriptedService::send_sample(sink, 1'000'000).map([] { return JobReport(); });
  };
  for (const std::string_view format : {"csv", "frames"}) {
    std::optional<api::Socket> socket = must(api::Socket::connect_in(served.scratch.path(), 10s));
    REQUIRE(socket);
    must(socket->write(post("/v1/jobs", fmt::format(R"({{"sql": "", "format": "{}"}})", format))));
    std::array<char, 100> start{};
    must(socket->read_some(start));
  }
  CHECK(eventually([&] { return served.site.jobs.cancelled + served.site.jobs.failed == 2; }));
  CHECK(served.site.jobs.failed == 0);
}

TEST_CASE("a client that falls silent is dropped, and its half of a file is not imported") {
  const Served served({.request_patience = 50ms, .stream_patience = 50ms});
  CHECK_CONTAINS(response_to(served, "GET /v1/sta"), "silent for 50 ms");
  CHECK_CONTAINS(response_to(served, "POST /v1/imports?table=t HTTP/1.1\r\nContent-Length: 9\r\n\r\na,b"), "silent");
  CHECK(served.service.imported.empty());
}

}  // namespace
}  // namespace gridfold::test
