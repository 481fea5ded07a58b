// IEEE C37.118: every number format, the standard's own example, and damaged streams.
#include <cmath>
#include <map>
#include <random>

#include "agent/ingest/phasor_stream.hpp"
#include "tests/agent/ingest/phasor_frames.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct Heard {
  explicit Heard(std::uint16_t id = 7)
      : stream(id, "t",
               {[this](const Datapoint& point) {
                  times.push_back(point.time.value());
                  for (const Datum& datum : point.data()) last[datum.name] = datum.number;
                },
                [this](std::string_view) { ++rejects; }}) {}

  std::vector<std::int64_t> times;
  std::map<std::string, double> last;
  int rejects = 0;
  PhasorStream stream;
};

std::string integer_frame(int second, int stat = 0) {
  return phasor_frame(0, second, words({stat, 6, -8, -20, 150, -3, 5}));
}

TEST_CASE("all sixteen number formats give the same reading") {
  const std::string phasors[] = {words({6, -8}), words({10, -9273}), floats(3, -4), floats(5, -0.9273F)};
  for (int format = 0; format < 16; ++format) {
    INFO(format);
    Heard heard;
    const std::string frequency = (format & 8) != 0 ? floats(49.98F, 1.5) : words({-20, 150});
    const std::string analog = (format & 4) != 0 ? floats(-3, 0).substr(0, 4) : words({-3});
    heard.stream.feed(
        config_frame(format) +
        phasor_frame(0, 2,
                     fmt::format("{}{}{}{}{}", words({0x2000}), phasors[format % 4], frequency, analog, words({5}))));
    CHECK(heard.times == std::vector<std::int64_t>{2'250'000'000});
    CHECK(heard.last.at("va_deg") == doctest::Approx(-53.13).epsilon(1e-4));
    const std::map<std::string, double> exact{{"va_mag", 5},    {"hz", 49.98}, {"rocof", 1.5}, {"analog_1", -3},
                                              {"digital_1", 5}, {"valid", 1},  {"synced", 0}};
    for (const auto& value : exact) CHECK_MESSAGE(heard.last.at(value.first) == value.second, value.first);
  }
}

TEST_CASE("absent values are NaN, and a changed configuration is asked for") {
  Heard heard;
  heard.stream.feed(config_frame(0) + phasor_frame(0, 1, words({0x8000, 0x8000, 0x8000, 0x8000, 0, 0, 0})));
  CHECK((std::isnan(heard.last.at("va_mag")) && std::isnan(heard.last.at("hz")) && heard.last.at("valid") == 0));
  CHECK_FALSE(heard.stream.wants_config());
  heard.stream.feed(integer_frame(2, 0x0400));
  CHECK(heard.stream.wants_config());
  heard.stream.feed(config_frame(15) + integer_frame(3, 0x0400));
  CHECK((heard.stream.wants_config() && heard.rejects == 1 && heard.times.size() == 2));
}

TEST_CASE("garbage and damage cost only the frames that they touch, however the stream is cut") {
  std::mt19937 random(1);
  std::string bytes = config_frame(0);
  std::vector<std::int64_t> whole;
  for (int second = 0; second < 3000; ++second) {
    std::string frame = integer_frame(second);
    if (second < 500 && random() % 5 == 0) {
      frame[random() % frame.size()] ^= static_cast<char>(1 + random() % 255);
      frame.resize(1 + random() % 60, '\xAA');
    }
    if (frame.starts_with(integer_frame(second))) whole.push_back(second * std::int64_t{1'000'000'000} + 250'000'000);
    bytes += frame;
  }
  Heard heard;
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size)
    heard.stream.feed(bytes.substr(at, size = 1 + random() % 99));
  CHECK(heard.times == whole);
  CHECK(heard.rejects > 0);
}

TEST_CASE("a damaged size holds up no later frame") {
  std::string damaged = integer_frame(1);
  damaged[2] = '\x40';
  Heard heard;
  heard.stream.feed(config_frame(0) + damaged + integer_frame(2));
  CHECK((heard.times.size() == 1 && heard.rejects == 1));
}

TEST_CASE("the standard's example has the values that its annex gives") {
  const std::optional<std::filesystem::path> folder = shared_data("c37118");
  if (!folder) return;
  Heard heard(7734);
  for (const char* file : {"annex_cmd_message.hex", "annex_config_message.hex", "annex_data_message.hex"}) {
    std::string hex = read_file(*folder / file);
    std::erase_if(hex, [](char letter) { return letter <= ' '; });
    for (std::size_t at = 0; at + 4 <= hex.size(); at += 4)
      heard.stream.feed(words({std::stoi(hex.substr(at, 4), nullptr, 16)}));
  }
  CHECK(heard.times == std::vector<std::int64_t>{1'149'580'800'016'817'000});
  CHECK(heard.last.at("va_mag") == doctest::Approx(134'000).epsilon(1e-3));
  CHECK(heard.last.at("vb_deg") == doctest::Approx(-120).epsilon(1e-3));
  CHECK(heard.last.at("i1_mag") == doctest::Approx(500).epsilon(1e-3));
  CHECK(heard.last.at("hz") == 62.5);
  CHECK(heard.last.at("analog3") == 10'000);
  heard.stream.feed(command_frame(7734, 1, PhasorCommand::start));
  CHECK(heard.rejects == 0);
}

}  // namespace
}  // namespace gridfold::test
