#include <cmath>

#include "tests/support/support.hpp"
#include "tools/field/held_answer.hpp"
#include "tools/field/trial_report.hpp"

namespace gridfold::field {
namespace {

using namespace std::chrono_literals;

HeldAnswer answer_of(const std::vector<std::pair<std::string, std::optional<double>>>& rows) {
  HeldAnswer answer;
  test::must(answer.begin({.fields = {{"meter", Type::text}, {"kw", Type::real}}}));
  for (const auto& [meter, kw] : rows) {
    Batch batch{{{.type = Type::text, .codes = {0}}, {.reals = {kw.value_or(7)}, .valid = {kw.has_value()}}}};
    batch.columns[0].dictionary.push_back(meter);
    test::must(answer.rows(batch));
  }
  answer.finish();
  return answer;
}

TEST_CASE("answers agree whatever the order of rows and of sums, and in no other way") {
  const HeldAnswer first = answer_of({{"a", 0.1 + 0.2}, {"b", std::nullopt}, {"c", NAN}});
  CHECK_FALSE(answer_of({{"c", NAN}, {"a", 0.3}, {"b", std::nullopt}}).difference_from(first));
  CHECK(answer_of({{"a", 0.3000001}, {"b", std::nullopt}, {"c", NAN}}).difference_from(first) ==
        R"(it has the row ("a", 0.3000001) in place of ("a", 0.30000000000000004))");
  CHECK(answer_of({{"a", 0.3}, {"b", 0}, {"c", NAN}}).difference_from(first) ==
        R"(it has the row ("b", 0) in place of ("b", NULL))");
  CHECK(answer_of({{"a", 0.3}, {"b", std::nullopt}, {"c", INFINITY}}).difference_from(first));
  CHECK(answer_of({{"A", 0.3}, {"b", std::nullopt}, {"c", NAN}}).difference_from(first));
  CHECK(answer_of({{"a", 0.3}}).difference_from(first) == "it has 1 row, not 3");
}

TrialRun run_of(std::string policy, Duration time) {
  return {
      std::move(policy), 1,
      JobReport{.makespan = time, .nodes = {{.name = "<b>", .tasks_held = 2, .tasks_run = 3, .tasks_borrowed = 1}}}};
}

TEST_CASE("the verdict goes by medians, and says when it may be chance") {
  TrialRecord trial{.policies = {"local", "flow"}};
  CHECK(trial.verdict() == "No run finished.");
  for (const Duration time : {4s, 9s, 5s, 7s}) trial.runs.push_back(run_of("local", time));
  for (const Duration time : {3s, 1s, 2s}) trial.runs.push_back(run_of("flow", time));
  CHECK(trial.verdict() == "The lowest median was that of flow, 2.00 s; local took 3.00 times as long.");
  CHECK(summary_table(trial).at(1) ==
        std::vector<std::string>{"local", "4", "6.00 s", "4.00 s", "9.00 s", "100%", "0 B", "0 B"});
  trial.runs.push_back(run_of("flow", 5s));
  CHECK_CONTAINS(trial.verdict(), "overlap those of local");
}

TEST_CASE("a report names the runs that failed or differed, keeps text as text, and needs no other file") {
  TrialRecord trial{.job = "SELECT '<b>'", .policies = {"flow", "local"}, .runs = {run_of("flow", 1s)}};
  trial.fleet = {.self = "<b>", .nodes = {{.name = "<b>"}, {.name = "c"}}, .links = {{"<b>", "c"}}};
  CHECK_CONTAINS(trial_report(trial), "Every run gave the same answer");
  trial.runs.push_back(run_of("flow", 2s));
  trial.runs.back().difference = "it has the row (<b>)";
  trial.runs.push_back({"local", 2, fail(Errc::missing_node, "<b> is missing")});
  const std::string html = trial_report(trial);
  CHECK_CONTAINS(html, "run 1 of flow gave another answer: it has the row (&#60;b&#62;)");
  CHECK_CONTAINS(html, "run 2 of local failed");
  for (const char* absent : {"<b>", "the same answer", "src=", "href=", "nan", "inf"})
    CHECK_MESSAGE(html.find(absent) == html.npos, absent);
}

}  // namespace
}  // namespace gridfold::field
