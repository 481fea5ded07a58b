// The parts of users' programs that need no process: the shuffle, commands, standard error and frames.
#include <algorithm>
#include <gridfold/batch.hpp>
#include <random>

#include "agent/programs/command_words.hpp"
#include "agent/programs/error_stream.hpp"
#include "agent/programs/line_shuffle.hpp"
#include "agent/programs/native_program.hpp"
#include "agent/programs/program_job.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace programs;
using Lines = std::vector<std::string>;

Lines lines_of(LineShuffle& shuffle) {
  Lines lines;
  must(shuffle.lines.pour([&](const CountedLine& next) {
    lines.insert(lines.end(), next.count, std::string(next.line));
    return Result<>();
  }));
  return lines;
}

}  // namespace

TEST_CASE("lines come out as std::sort has them, whatever was spilled, absorbed or sent, and again when asked") {
  const Scratch scratch;
  for (const std::uint64_t cap : {200'000U, 64'000'000U}) {
    MemoryBudget budget(cap, scratch.path());
    std::mt19937 random(7);
    Lines all;
    LineShuffle owner(1, budget);
    for (int task = 0; task < 20; ++task) {
      LineShuffle output(1, budget);
      for (int i = 0; i < 1000; ++i) {
        std::string line(random() % 3 == 0 ? random() % 90 : 0, 'k');
        for (auto more = random() % 5; more > 0; --more) line += std::string_view("\0\ta\xFF", 4)[random() % 4];
        must(output.add(all.emplace_back(line)));
      }
      output.counters["tasks,done"] = 1;
      must(task % 2 == 0 ? owner.absorb(output)
                         : output.encode([&](const Bytes& piece) { return owner.merge(piece); }));
    }
    std::ranges::sort(all);
    CHECK((lines_of(owner) == all));
    CHECK((lines_of(owner) == all));
    CHECK((owner.counters == Counters{{"tasks,done", 20}}));
  }
}

TEST_CASE("a key goes to the reducer that Hadoop's hash gives it") {
  MemoryBudget budget(kMegabyte, {});
  LineShuffle shuffle(7, budget);
  for (const char* line : {"a\t1", "ab", "\xC3\xA9\tx"}) must(shuffle.add(line));
  std::map<std::string, int> reducers;
  must(shuffle.lines.pour([&](const CountedLine& next) {
    reducers[std::string(key_of(next.line))] = next.reducer;
    return Result<>();
  }));
  CHECK(reducers["a"] == (31 + 97) % 7);
  CHECK(reducers["ab"] == ((31 + 97) * 31 + 98) % 7);
  CHECK(reducers["\xC3\xA9"] == (((31 - 61) * 31 - 87) & INT32_MAX) % 7);
}

TEST_CASE("a command is cut into words, and shipped files have plain names") {
  CHECK(
      (must(command_words(R"( awk -F'\t' "{ print 'a|b' }" '' )")) == Lines{"awk", R"(-F\t)", "{ print 'a|b' }", ""}));
  CHECK_CONTAINS(must_fail(command_words("cut -f1 | uniq")).message, "sh -c");
  CHECK_CONTAINS(must_fail(command_words("awk '{")).message, "closing '");
  for (const char* name : {"", "..", "../node.key", "/usr/bin/env"})
    CHECK(!check_shipment({.files = {{.name = name}}}));
}

TEST_CASE("standard error gives counters, the status and its own end, however it is cut") {
  ErrorStream errors;
  must(errors.add(std::string(5000, 'x') + "\n"));
  for (const char letter : std::string_view("reporter:counter:g,n,5\nreporter:counter:g,n,-2\r\nreporter:status:half\n"
                                            "reporter:counter:g,n,many\nlast")) {
    must(errors.add({&letter, 1}));
  }
  must(errors.finish());
  CHECK((errors.counters() == Counters{{"g,n", 3}}));
  CHECK(errors.last_words().starts_with("\nIts last status: half\n"));
  CHECK(errors.last_words().ends_with("xx\n  reporter:counter:g,n,many\n  last"));
  CHECK(errors.last_words().size() < 2200);

  std::string many;
  for (int i = 0; i < 200; ++i) many += fmt::format("reporter:counter:g,{},1\n", i);
  CHECK(must_fail(errors.add(many)).code == Errc::limit);
}

TEST_CASE("a program's frame gives its rows, and a damaged one gives whole columns or an error") {
  job::Batch batch(std::array{job::Type::text, job::Type::timestamp, job::Type::real});
  batch.columns = {{.type = job::Type::text, .texts = {"m1", ""}, .valid = {1, 0}},
                   {.type = job::Type::timestamp, .integers = {5, 6}, .valid = {1, 1}},
                   {.type = job::Type::real, .reals = {0, 2.5}, .valid = {0, 1}}};
  Batch got;
  const auto take = [&](std::string bytes) {
    return take_frames(bytes, std::array{Type::text, Type::timestamp, Type::real}, [&](const Batch& rows) {
      for (const Column& column : rows.columns) CHECK(column.size() == rows.rows());
      got = rows;
      return Result<>();
    });
  };
  const std::string frame = job::frame::encode(batch);
  must(take(frame + frame.substr(0, 9)));
  REQUIRE(got.rows() == 2);
  CHECK((got.columns[0].text(0) == "m1" && got.columns[0].is_null(1) && got.columns[2].reals[1] == 2.5));

  int refused = 0;
  for (std::size_t at = 0; at < frame.size(); ++at) {
    for (const char value : {'\0', '\3', '\x7F', '\xFF'})
      refused += take(std::string(frame).replace(at, 1, 1, value)) ? 0 : 1;
  }
  CHECK(refused > 40);
  batch.columns[1].integers[0] = INT64_MIN;
  CHECK_CONTAINS(must_fail(take(job::frame::encode(batch))).message, "timestamp");
}

}  // namespace gridfold::test
