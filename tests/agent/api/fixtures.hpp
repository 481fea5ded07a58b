// For the API's tests: a result with every type in it, and a server over a service that each test scripts.
#pragma once

#include <atomic>
#include <thread>

#include "agent/api/client.hpp"
#include "agent/api/server.hpp"
#include "agent/api/standing_call.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

inline Column texts(const std::vector<std::string>& values) {
  Column column{.type = Type::text};
  for (const std::string& value : values) {
    column.codes.push_back(static_cast<std::uint32_t>(column.dictionary.size()));
    column.dictionary.push_back(value);
  }
  return column;
}

inline ResultHeader sample_header() {
  return {.fields = {{"meter", Type::text},
                     {"ts", Type::timestamp},
                     {"kw", Type::real},
                     {"n", Type::integer},
                     {"ok", Type::boolean}},
          .zone = "UTC"};
}

// Its last row is all NULL.
inline Batch sample_batch() {
  Batch batch{{texts({"m1", "", "x"}),
               {.type = Type::timestamp, .integers = {1'711'846'800'000'000'000, -500'000'000, 0}},
               {.type = Type::real, .reals = {0.1 + 0.2, -12, 0}},
               {.type = Type::integer, .integers = {7, INT64_MIN, 0}},
               {.type = Type::boolean, .integers = {1, 0, 0}}}};
  for (Column& column : batch.columns) column.valid = {1, 1, 0};
  return batch;
}

inline constexpr std::string_view kSampleCsv =
    "meter,ts,kw,n,ok\n"
    "m1,2024-03-31T01:00:00Z,0.30000000000000004,7,true\n"
    "\"\",1969-12-31T23:59:59.500Z,-12,-9223372036854775808,false\n"
    ",,,,\n";

// False where it has not become true in ten seconds.
inline bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 2000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

// By default it answers every job with the sample, and imports a file by reading it to its end.
struct ScriptedService final : Service {
  using Abandoned = std::function<bool()>;

  // Orders the test's thread and the server's where another process, which the memory model cannot see, is the caller.
  void meet() { ended += 0; }

  Result<JobReport> run(const JobRequest& request, ResultSink& sink, const Abandoned& abandoned) override {
    meet();
    last_job = request;
    ++started;
    Result<JobReport> outcome = on_run(sink, abandoned);
    ++ended;
    return outcome;
  }

  Result<JobReport> inquire(const Inquiry& inquiry, ResultSink& sink, const Abandoned& abandoned) override {
    return run({inquiry.about, {inquiry.job}}, sink, abandoned);
  }

  Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source) override {
    meet();
    last_import = request;
    ++started;
    Result<ImportSummary> outcome = on_import(source);
    ++ended;
    return outcome;
  }

  Result<std::uint64_t> drop(const std::string& table) override { return table.size(); }
  Result<StoreReport> check_store(const StoreCheck&) override { return StoreReport(); }
  Result<FleetStatus> status() override { return fleet; }
  Result<std::string> invite(const InviteRequest& request) override {
    return fmt::format("token-{}", to_seconds(request.valid_for));
  }
  Result<StandingList> standing_jobs(const StandingCall& call) override { return StandingList{call.method}; }

  Result<std::string> change_cluster(const ClusterOrder& order) override {
    return order.action + " " + order.names.at(0);
  }

  static Result<> send_sample(ResultSink& sink, int batches, std::vector<MissingNode> missing = {}) {
    ResultHeader header = sample_header();
    header.missing = std::move(missing);
    GRIDFOLD_TRY(sink.begin(header));
    const Batch batch = sample_batch();
    for (int sent = 0; sent < batches; ++sent) GRIDFOLD_TRY(sink.rows(batch));
    return {};
  }

  static Result<JobReport> run_until_abandoned(ResultSink& /*sink*/, const Abandoned& abandoned) {
    CHECK(eventually(abandoned));
    return fail(Errc::cancelled, "abandoned");
  }

  std::function<Result<JobReport>(ResultSink&, const Abandoned&)> on_run = [this](ResultSink& sink, const Abandoned&) {
    return send_sample(sink, 1, report.missing).map([this] { return report; });
  };
  std::function<Result<ImportSummary>(const ByteSource&)> on_import =
      [this](const ByteSource& source) -> Result<ImportSummary> {
    std::string file;
    std::string piece(5000, '\0');
    for (std::size_t count = 1; count > 0; file.append(piece, 0, count)) {
      GRIDFOLD_ASSIGN(count, source(piece));
    }
    imported.push_back(file);
    return ImportSummary{file.size(), 2, 3, 4, {"a note"}};
  };

  JobReport report;
  FleetStatus fleet;
  JobRequest last_job;
  ImportRequest last_import;
  std::vector<std::string> imported;
  std::atomic<int> started = 0;
  std::atomic<int> ended = 0;
};

struct Served {
  explicit Served(api::ServerLimits limits = {})
      : server(must(api::Server::start(scratch.path(), site, limits))), client(must(api::connect(scratch.path()))) {}

  Scratch scratch;
  ScriptedService service;
  api::Site site{service};
  std::unique_ptr<api::Server> server;
  std::unique_ptr<Service> client;
};

}  // namespace gridfold::test
