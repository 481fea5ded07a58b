// `harmonics`: the RMS, each harmonic and the total harmonic distortion of waveforms, window by window.
#include <algorithm>
#include <array>
#include <numeric>

#include "agent/columns/calendar.hpp"
#include "agent/engine/columns.hpp"
#include "agent/kinds/row_stage.hpp"
#include "agent/kinds/series_input.hpp"
#include "agent/kinds/spectrum.hpp"
#include "schema/harmonics_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::uint32_t kMaxHarmonics = 200;  // 9 kHz and more, on a grid of 50 Hz.
constexpr std::uint32_t kLeastCycles = 2;     // With one, a Hann window would mix neighbouring harmonics.
constexpr std::uint32_t kMaxCycles = 3000;
constexpr double kUsualWindowSeconds = 0.2;  // As IEC 61000-4-7 has it: 10 cycles of 50 Hz, or 12 of 60 Hz.

// Of the RMS. With less, the wave is of another frequency, and its distortion would be a ratio of two noises.
constexpr double kLeastFundamental = 0.05;

// A row is a part of a window: the series' key, then these.
enum PartColumn : std::uint8_t { kChannel, kWindow, kFirstTime, kPart };

RowLayout harmonics_layout(const TableSchema& source, std::uint32_t harmonics) {
  RowLayout layout{.scan = series_scan(source),
                   .group_columns = source.key.size() + kFirstTime,
                   .result = source.key,
                   .discloses = Discloses::sums,
                   .readings_per_row = static_cast<std::uint32_t>(source.values.size())};
  for (const Field& key : source.key) layout.types.push_back(key.type);
  layout.types.insert(layout.types.end(), {Type::integer, Type::integer, Type::real, Type::text});
  layout.result.insert(
      layout.result.end(),
      {{"channel", Type::text}, {std::string(kTimeColumn), Type::timestamp}, {"rms"}, {"thd_percent"}});
  for (std::uint32_t harmonic = 1; harmonic <= harmonics; ++harmonic)
    layout.result.push_back({fmt::format("h{}", harmonic)});
  return layout;
}

class HarmonicsStage final : public RowStage {
 public:
  HarmonicsStage(const TableSchema& source, const wire::HarmonicsPlanT& plan)
      : RowStage(harmonics_layout(source, plan.harmonics)),
        keys_(source.key.size()),
        channels_(source.values),
        window_nanos_(plan.window_ns),
        shape_{static_cast<double>(plan.window_ns), plan.cycles, plan.harmonics} {}

  Result<> map(const Split& split, Batch& out) const override {
    GRIDFOLD_ASSIGN(const Batch rows, decode_split(split, scan().columns));
    const std::vector<std::int64_t>& times = rows.columns[keys_].integers;
    SpectrumMeter meter(shape_);
    std::size_t begin = 0;
    for (const std::size_t series_end : series_ends(rows, keys_)) {
      for (const std::size_t series_begin = begin; begin < series_end;) {
        const std::int64_t window = place_in_spans(times[begin], window_nanos_).span;
        const auto is_in = [&](std::int64_t time) { return place_in_spans(time, window_nanos_).span == window; };
        const auto end = static_cast<std::size_t>(
            std::partition_point(times.data() + begin, times.data() + series_end, is_in) - times.data());
        measure_window({rows, begin, end}, begin > series_begin && end < series_end, meter, out);
        begin = end;
      }
    }
    return {};
  }

  Result<> conclude(const RowGroup& group, Batch& out) const override {
    const std::span<const Column> columns = std::span(group.rows.columns).subspan(keys_);
    const std::int64_t channel = columns[kChannel].integers[group.begin];
    if (channel < 0 || channel >= std::ssize(channels_)) return misfit_rows();
    std::vector<WindowPart> parts;
    for (std::size_t row = group.begin; row < group.end; ++row) parts.push_back(numbers_at(columns[kPart], row));
    if (interleave(parts)) {
      return fail(Errc::bad_input,
                  "the samples of one series of table {} alternate between two nodes or writes; import each waveform "
                  "whole, on one node",
                  scan().table);
    }
    const std::vector<double> spectrum = spectrum_of(shape_, parts);
    if (spectrum.size() < 2) return {};

    append_key(group, out);
    auto next = out.columns.begin() + static_cast<std::ptrdiff_t>(keys_);
    append(*next++, std::string_view(channels_[static_cast<std::size_t>(channel)].name));
    const auto window = static_cast<std::uint64_t>(columns[kWindow].integers[group.begin]);
    append(*next++, static_cast<std::int64_t>(window * static_cast<std::uint64_t>(window_nanos_)));
    append(*next++, spectrum[0]);
    const double distortion =
        std::sqrt(std::inner_product(spectrum.begin() + 2, spectrum.end(), spectrum.begin() + 2, 0.0));
    spectrum[1] > kLeastFundamental* spectrum[0] && spectrum.size() > 2
        ? append(*next++, 100 * distortion / spectrum[1])
        : append_null(*next++);
    for (std::size_t harmonic = 1; harmonic <= shape_.harmonics; ++harmonic) {
      harmonic < spectrum.size() ? append(*next++, spectrum[harmonic]) : append_null(*next++);
    }
    return {};
  }

  Result<> conclude_nothing() const override {
    return fail(Errc::bad_input,
                "no window of {} in table {} is filled by {} or more evenly spaced samples; for a short record lower "
                "--cycles, and else check that it holds waveforms, stamped to a tenth of their step",
                format_duration(Duration(window_nanos_)), scan().table, 2 * shape_.cycles + 4);
  }

 private:
  void append_key(const RowGroup& group, Batch& out) const {
    for (std::size_t key = 0; key < keys_; ++key)
      engine::append_cell(out.columns[key], group.rows.columns[key], group.begin);
  }

  void measure_window(const RowGroup& samples, bool enclosed, SpectrumMeter& meter, Batch& out) const {
    const std::vector<std::int64_t>& stamps = samples.rows.columns[keys_].integers;
    const auto [window, offset] = place_in_spans(stamps[samples.begin], window_nanos_);
    std::vector<double> times(samples.end - samples.begin);
    std::vector<double> values(times.size());
    for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
      std::size_t count = 0;
      for (std::size_t row = samples.begin; row < samples.end; ++row) {
        times[count] = static_cast<double>(stamps[row] - stamps[samples.begin] + offset);
        values[count] = reading_at(samples.rows.columns[keys_ + 1 + channel], row);
        if (!std::isnan(values[count])) ++count;
      }
      if (count == 0) continue;
      for (const WindowPart& part :
           meter.measure(std::span(times).first(count), std::span(values).first(count), enclosed)) {
        append_key(samples, out);
        append(out.columns[keys_ + kChannel], static_cast<std::int64_t>(channel));
        append(out.columns[keys_ + kWindow], window);
        append(out.columns[keys_ + kFirstTime], part.front());
        append_numbers(out.columns[keys_ + kPart], part);
      }
    }
  }

  std::size_t keys_;
  std::vector<Field> channels_;
  std::int64_t window_nanos_;
  WindowShape shape_;
};

Result<Planned> plan_harmonics(const PlanRequest& request) {
  GRIDFOLD_ASSIGN(const TableSchema source, numeric_source(request, "harmonics"));
  if (request.options.all("frequency").empty()) {
    return fail(Errc::usage, "harmonics needs the grid's frequency: add --frequency 50, or 60");
  }
  GRIDFOLD_ASSIGN(const double hertz, request.options.real("frequency", 0, 10, 1000));
  const auto usual_cycles = static_cast<std::uint64_t>(std::llround(hertz * kUsualWindowSeconds));
  GRIDFOLD_ASSIGN(const std::uint64_t cycles, request.options.whole("cycles", usual_cycles, kLeastCycles, kMaxCycles));
  GRIDFOLD_ASSIGN(const std::uint64_t harmonics, request.options.whole("harmonics", 50, 1, kMaxHarmonics));
  const wire::HarmonicsPlanT plan{.source = encode_schema(source),
                                  .window_ns = std::llround(static_cast<double>(cycles) * kNanosPerSecond / hertz),
                                  .cycles = static_cast<std::uint32_t>(cycles),
                                  .harmonics = static_cast<std::uint32_t>(harmonics)};
  return Planned{pack(plan), source.zone};
}

Result<std::unique_ptr<const Stage>> load_harmonics(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto plan, unpack<wire::HarmonicsPlanT>(bytes, "a harmonics job's plan"));
  GRIDFOLD_ASSIGN(const TableSchema source, decode_numeric_source(plan.source));
  if (plan.window_ns < plan.cycles || plan.cycles < kLeastCycles || plan.harmonics > kMaxHarmonics) {
    return fail(Errc::corrupt, "a harmonics job's plan is damaged");
  }
  return std::make_unique<HarmonicsStage>(source, plan);
}

constexpr std::array kHarmonicsOptions{
    KindOption{"frequency", "HZ", "The fundamental, such as 50 or 60"},
    KindOption{"column", "NAME", "A channel; by default every column of numbers", true},
    KindOption{"cycles", "N", "The length of a window; by default that of 200 ms"},
    KindOption{"harmonics", "N", "The highest harmonic; by default 50"}};

}  // namespace

const JobKind kHarmonicsKind{.name = "harmonics",
                             .plan = plan_harmonics,
                             .load = load_harmonics,
                             .summary = "RMS, harmonics and THD of waveforms, window by window",
                             .options = kHarmonicsOptions};

}  // namespace gridfold
