// The client against the server, over a real socket.
#include <future>

#include "agent/api/messages.hpp"
#include "agent/api/result_frames.hpp"
#include "tests/agent/api/fixtures.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

struct Answer {
  Result<JobReport> outcome;
  std::string csv;
};

Answer ask(
    Service& service, const JobRequest& request = {.kind = "sql"},
    const std::function<bool()>& abandoned = [] { return false; }) {
  Answer answer;
  const auto writer = api::kCsvFormat.open([&answer](std::string_view text) {
    answer.csv += text;
    return Result<>();
  });
  answer.outcome = service.run(request, *writer, abandoned);
  if (answer.outcome) must(writer->finish());
  return answer;
}

ByteSource source_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  };
}

// Gives `pieces` full buffers, and then fails.
ByteSource failing_source(int& pieces) {
  return [&pieces](std::span<char> buffer) -> Result<std::size_t> {
    if (pieces-- == 0) return fail(Errc::io, "the card failed");
    return buffer.size();
  };
}

TEST_CASE("a job's request, rows and report cross unchanged") {
  Served served;
  served.service.report = {"hadoop",
                           "tree",
                           1500ms,
                           1ULL << 40,
                           3,
                           9,
                           4,
                           400,
                           6,
                           1,
                           2,
                           0.75,
                           2'500'001,
                           77,
                           {{"n1", 4, 5, 1}},
                           {{.name = "n2", .since = "2024-05-01T08:00:00Z"}}};
  const Answer answer =
      ask(*served.client,
          {"wordcount", {"bücher", "a\"\n"}, "Asia/Tokyo", "local", "direct", true, true, true, 2500ms, 90s, 3});

  CHECK(answer.csv == kSampleCsv);
  const JobReport report = must(answer.outcome);
  CHECK(api::to_json(report) == api::to_json(served.service.report));
  CHECK_CONTAINS(api::to_json(report), R"("moved_mb": 2.500001)");
  CHECK_CONTAINS(api::to_json(report), R"("makespan_s": 1.5)");
  const JobRequest& got = served.service.last_job;
  CHECK(got.arguments == std::vector<std::string>{"bücher", "a\"\n"});
  CHECK(fmt::format("{} {} {} {} {} {}", got.kind, got.zone, got.policy, got.partial, got.local, got.threads) ==
        "wordcount Asia/Tokyo local true true 3");
  CHECK(got.timeout == 2500ms);
}

TEST_CASE("every error keeps its code and words, before the rows or amid them") {
  Served served;
  for (int code = 0; code <= static_cast<int>(Errc::cancelled); ++code) {
    served.service.on_run = [code](ResultSink& sink, const auto&) -> Result<JobReport> {
      if (code % 2 == 0) GRIDFOLD_TRY(ScriptedService::send_sample(sink, 100));
      return fail(static_cast<Errc>(code), "line 1\n  ^ here");
    };
    const Error error = must_fail(ask(*served.client).outcome);
    CHECK(static_cast<int>(error.code) == code);
    CHECK(error.message == "line 1\n  ^ here");
  }
}

TEST_CASE("a query that is not UTF-8 is refused, not altered") {
  Served served;
  CHECK_CONTAINS(must_fail(ask(*served.client, {"sql", {"SELECT '\xE9'"}}).outcome).message, "not UTF-8");
}

TEST_CASE("no truncation or damage of a result's frames passes for a whole answer or crashes") {
  std::string stream;
  api::FrameWriter writer([&stream](std::string_view bytes) {
    stream += bytes;
    return Result<>();
  });
  must(ScriptedService::send_sample(writer, 1));
  must(writer.finish(JobReport{}));
  const auto is_accepted = [](std::string_view bytes) {
    const auto sink = api::kJsonFormat.open([](std::string_view) { return Result<>(); });
    return api::read_frames(source_of(bytes), *sink).has_value();
  };

  CHECK(is_accepted(stream));
  int damage_noticed = 0;
  for (std::size_t at = 0; at < stream.size(); ++at) {
    CHECK_FALSE(is_accepted(std::string_view(stream).substr(0, at)));
    std::string damaged = stream;
    damaged[at] ^= 0x20;
    damage_noticed += is_accepted(damaged) ? 0 : 1;
  }
  CHECK(damage_noticed > 100);
}

TEST_CASE("a caller that loses interest cancels the job at the agent") {
  Served served;
  served.service.on_run = ScriptedService::run_until_abandoned;
  const Answer answer = ask(*served.client, {.kind = "sql"}, [&served] { return served.service.started > 0; });
  CHECK(must_fail(answer.outcome).code == Errc::cancelled);
  CHECK(eventually([&served] { return served.service.ended == 1; }));
}

TEST_CASE("an error of the caller's sink ends the job at the agent") {
  Served served;
  served.service.on_run = [](ResultSink& sink, const auto&) {
    CHECK_FALSE(ScriptedService::send_sample(sink, 1'000'000));
    return JobReport{};
  };
  const auto full = api::kCsvFormat.open([](std::string_view) -> Result<> { return fail(Errc::io, "disk full"); });
  CHECK(must_fail(served.client->run({.kind = "sql"}, *full, [] { return false; })).message == "disk full");
  CHECK(eventually([&served] { return served.service.ended == 1; }));
}

TEST_CASE("stopping the server ends a job and an import in progress, and removes the socket") {
  Served served;
  served.service.on_run = ScriptedService::run_until_abandoned;
  auto job = std::async(std::launch::async, [&served] { return ask(*served.client).outcome; });
  auto upload = std::async(std::launch::async, [&served] {
    return served.client->import({.table = "t"}, [&served](std::span<char>) -> Result<std::size_t> {
      CHECK(eventually([&served] { return served.service.ended == 2; }));
      return 0;
    });
  });
  REQUIRE(eventually([&served] { return served.service.started == 2; }));

  served.server.reset();
  CHECK_CONTAINS(must_fail(job.get()).message, "lost the agent");
  CHECK_CONTAINS(must_fail(upload.get()).message, "lost the agent");
  CHECK(served.service.imported.empty());
  CHECK(std::filesystem::is_empty(served.scratch.path()));
  CHECK_CONTAINS(must_fail(served.client->status()).message, "has stopped");
}

TEST_CASE("an exception in a call costs only that call") {
  Served served;
  served.service.on_run = [](ResultSink&, const auto&) -> Result<JobReport> { throw std::bad_alloc(); };
  CHECK_CONTAINS(must_fail(ask(*served.client).outcome).message, "lost the agent");
  CHECK(served.client->status());
}

TEST_CASE("an import's options and bytes cross unchanged") {
  Served served;
  std::string file;
  for (int i = 0; i < 700'001; ++i) file += static_cast<char>(i * 31 % 251);
  const ImportRequest sent{"t",       "a b+%&=\r\n\xFF.csv",
                           true,      "UTC",
                           {"k", ""}, {"a=b"},
                           {"c=d"},   "dmy",
                           "comma",   "replace",
                           "csv",     "latin1",
                           {"x"},     "end",
                           30,        "m",
                           "ms",      {"a=text"},
                           {"ERR"},   "sp",
                           true,      2};

  const ImportSummary summary = must(served.client->import(sent, source_of(file)));
  CHECK(api::to_json(summary) == api::to_json(ImportSummary{file.size(), 2, 3, 4, {"a note"}}));
  must(served.client->import(sent, source_of("")));
  CHECK(served.service.imported == std::vector<std::string>{file, ""});
  const auto members = [](const ImportRequest& r) {
    return std::tie(r.types, r.missing, r.period, r.table, r.file_name, r.text, r.zone, r.key, r.tags, r.renames,
                    r.date_order, r.decimal_mark, r.on_conflict, r.format, r.encoding, r.skipped, r.stamps,
                    r.interval_minutes, r.measurement, r.precision, r.dry_run, r.threads);
  };
  CHECK((members(served.service.last_import) == members(sent)));
}

TEST_CASE("a file that breaks off imports nothing") {
  Served served;
  int pieces = 3;
  CHECK(must_fail(served.client->import({.table = "t"}, failing_source(pieces))).message == "the card failed");
  REQUIRE(eventually([&served] { return served.service.ended == 1; }));
  CHECK(served.service.imported.empty());
}

TEST_CASE("a refusal stops the upload") {
  Served served;
  for (const bool reads_first : {false, true}) {
    served.service.on_import = [reads_first](const ByteSource& source) -> Result<ImportSummary> {
      std::string piece(100, '\0');
      if (reads_first) GRIDFOLD_TRY(source(piece));
      return fail(Errc::bad_input, "line 2 is broken");
    };
    int pieces = 1000;
    CHECK(must_fail(served.client->import({.table = "t"}, failing_source(pieces))).message == "line 2 is broken");
    CHECK(pieces >= (reads_first ? 980 : 1000));
  }
}

TEST_CASE("status and invitations cross unchanged") {
  Served served;
  CHECK_FALSE(must(served.client->status()).coordinator);
  const Vitals vitals{"yard", 4, {5e6}, {{"sql", {2e8}}}, {{"readings", 1ULL << 33, 99}}};
  served.service.fleet = {"n2",
                          "n1",
                          7,
                          {{"n1", "h:1", true, true, vitals}, {"n2", "h:2"}},
                          {{"n1", "n2", 250ms, BytesPerSecond{5e5}}, {"n2", "n1", 125ms}}};

  const FleetStatus status = must(served.client->status());
  CHECK(api::to_json(status) == api::to_json(served.service.fleet));
  CHECK(status.nodes.at(0).vitals == vitals);
  CHECK_CONTAINS(api::to_json(status), "\"rtt_ms\": 250.0,\n      \"mb_s\": 0.5");
  CHECK(must(served.client->invite({90s})) == "token-90");
  CHECK(must(served.client->change_cluster({"revoke", {"n2"}})) == "revoke n2");
  CHECK(must(served.client->drop("seven_b")) == 7);
}

TEST_CASE("a connection beyond the limit is told to try again") {
  Served served({.connections = 1});
  served.service.on_run = ScriptedService::run_until_abandoned;
  std::atomic<bool> enough = false;
  const std::jthread job([&] {
    // The fixture's own probe may still hold the one place.
    eventually([&] { return ask(*served.client, {.kind = "sql"}, [&] { return enough.load(); }).outcome || enough; });
  });
  CHECK(eventually([&served] { return served.service.started == 1; }));
  CHECK_CONTAINS(must_fail(served.client->status()).message, "busy");
  enough = true;
  CHECK(eventually([&served] { return served.client->status().has_value(); }));
}

TEST_CASE("the socket is private, fits any folder, and replaces a stale one") {
  const Scratch scratch;
  const std::filesystem::path folder = scratch.path() / std::string(200, 'd');
  CHECK(must(api::connect(folder)) == nullptr);
  std::filesystem::create_directory(folder);
  must(api::Socket::listen_in(folder));
  CHECK(must(api::connect(folder)) == nullptr);

  ScriptedService service;
  api::Site site{service};
  const auto server = must(api::Server::start(folder, site));
  CHECK(std::filesystem::status(folder / api::kSocketName).permissions() == std::filesystem::perms{0600});
  CHECK(ask(*must(api::connect(folder))).csv == kSampleCsv);
}

}  // namespace
}  // namespace gridfold::test
