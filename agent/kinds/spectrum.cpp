#include "agent/kinds/spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <kissfft/kissfft.hh>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

namespace gridfold {
namespace {

constexpr double kMostUneven = 1.25;    // The longest gap over the shortest: allows rounded stamps, and no lost sample.
constexpr double kSampleSlack = 0.002;  // A window within this of a whole number of samples holds one.
constexpr double kNyquistMargin = 4;    // In bins: what a Hann window needs between a harmonic and its mirror image.

// A window with more stretches in one split is given up, since the sums of each may be larger than its samples.
constexpr std::size_t kMaxStretches = 3;

// A part starts with these. Then comes the spectrum where it is whole, its sums where it may be completed, and else
// nothing.
struct SampleTimes {
  static constexpr std::size_t kNumbers = 5;

  double first = 0;
  double last = 0;
  double count = 0;
  double least_gap = std::numeric_limits<double>::infinity();
  double most_gap = 0;

  static SampleTimes of(const WindowPart& part) { return {part[0], part[1], part[2], part[3], part[4]}; }
  [[nodiscard]] WindowPart numbers() const { return {first, last, count, least_gap, most_gap}; }

  void add(const SampleTimes& later) {
    if (count == 0) {
      *this = later;
      return;
    }
    least_gap = std::min({least_gap, later.least_gap, later.first - last});
    most_gap = std::max({most_gap, later.most_gap, later.first - last});
    last = later.last;
    count += later.count;
  }

  [[nodiscard]] bool is_even() const { return least_gap > 0 && most_gap <= kMostUneven * least_gap; }
  [[nodiscard]] double lacking(const WindowShape& shape) const {
    return shape.nanos * (count - 1) / (last - first) - count;
  }
  [[nodiscard]] bool is_in_step(const WindowShape& shape) const { return std::abs(lacking(shape)) <= kSampleSlack; }
  [[nodiscard]] bool is_whole(const WindowShape& shape) const {
    return is_even() && count >= 2.0 * shape.cycles + kNyquistMargin && lacking(shape) < 1 - kSampleSlack;
  }
};

SampleTimes extent_of(std::span<const double> times) {
  SampleTimes extent;
  for (const double time : times) extent.add({time, time, 1});
  return extent;
}

std::size_t harmonics_within(const WindowShape& shape, double samples) {
  return static_cast<std::size_t>(std::min<double>(shape.harmonics, (samples - kNyquistMargin) / (2.0 * shape.cycles)));
}

// The sums of a part with one weighting: of the weights, of the squares, and each harmonic's cosine and sine.
constexpr std::size_t kFirstHarmonicSum = 2;
std::size_t sums_per_weighting(const WindowShape& shape) {
  return kFirstHarmonicSum + std::size_t{2} * shape.harmonics;
}

void append_sums(const WindowShape& shape, std::span<const double> times, std::span<const double> values, bool hann,
                 std::vector<double>& out) {
  const std::size_t at = out.size();
  out.resize(at + sums_per_weighting(shape));
  const std::span<double> sums = std::span(out).subspan(at);
  struct Phasor {
    double re, im, turn_re, turn_im;
  };
  std::vector<Phasor> phasors(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double angle = 2 * std::numbers::pi * times[i] / shape.nanos;
    const double weight = hann ? 1 - std::cos(angle) : 1;
    sums[0] += weight;
    sums[1] += weight * values[i] * values[i];
    phasors[i] = {weight * values[i], 0, std::cos(angle * shape.cycles), std::sin(angle * shape.cycles)};
  }
  for (std::size_t place = kFirstHarmonicSum; place < sums.size(); place += 2) {
    double re = 0;
    double im = 0;
    for (Phasor& p : phasors) {
      p = {p.re * p.turn_re - p.im * p.turn_im, p.re * p.turn_im + p.im * p.turn_re, p.turn_re, p.turn_im};
      re += p.re;
      im += p.im;
    }
    sums[place] = re;
    sums[place + 1] = im;
  }
}

std::vector<double> spectrum_of_sums(std::span<const double> sums, std::size_t harmonics) {
  std::vector<double> spectrum{std::sqrt(sums[1] / sums[0])};
  for (std::size_t place = kFirstHarmonicSum; spectrum.size() <= harmonics; place += 2) {
    spectrum.push_back(std::numbers::sqrt2 * std::hypot(sums[place], sums[place + 1]) / sums[0]);
  }
  return spectrum;
}

// kissfft's real transform needs an even count, and takes time in proportion to its prime factors.
bool suits_fft(std::size_t samples) {
  if (samples % 2 != 0) return false;
  for (const std::size_t prime : std::array<std::size_t, 8>{2, 3, 5, 7, 11, 13, 17, 19}) {
    while (samples % prime == 0) samples /= prime;
  }
  return samples == 1;
}

}  // namespace

SpectrumMeter::SpectrumMeter(WindowShape shape) : shape_(shape) {}
SpectrumMeter::~SpectrumMeter() = default;

std::vector<double> SpectrumMeter::transform(std::span<const double> values) {
  if (std::exchange(fft_samples_, values.size()) != values.size()) {
    fft_ = std::make_unique<kissfft<double>>(values.size() / 2, false);
  }
  std::vector<std::complex<double>> bins(values.size() / 2);
  fft_->transform_real(values.data(), bins.data());
  const auto count = static_cast<double>(values.size());
  std::vector<double> sums{count, std::inner_product(values.begin(), values.end(), values.begin(), 0.0)};
  for (std::size_t harmonic = 1; harmonic <= harmonics_within(shape_, count); ++harmonic) {
    sums.insert(sums.end(), {bins[harmonic * shape_.cycles].real(), bins[harmonic * shape_.cycles].imag()});
  }
  return sums;
}

std::vector<WindowPart> SpectrumMeter::measure(std::span<const double> times, std::span<const double> values,
                                               bool enclosed) {
  const SampleTimes extent = extent_of(times);
  const double room = shape_.nanos / extent.least_gap;  // For so many samples; 0 where there is no telling.
  if (enclosed && (extent.count < 2 || extent.count < room / 2)) return {};
  if (extent.count > 1 && room + 1 < 2.0 * shape_.cycles + kNyquistMargin) return {extent.numbers()};
  std::vector<WindowPart> parts;
  for (std::size_t begin = 0, end = 1; end <= times.size(); ++end) {
    if (end < times.size() && times[end] - times[end - 1] <= kMostUneven * extent.least_gap) continue;
    if (parts.size() == kMaxStretches) return {extent.numbers()};
    parts.push_back(measure_stretch(times.subspan(begin, end - begin), values.subspan(begin, end - begin)));
    begin = end;
  }
  return parts;
}

WindowPart SpectrumMeter::measure_stretch(std::span<const double> times, std::span<const double> values) {
  const SampleTimes extent = extent_of(times);
  WindowPart part = extent.numbers();
  if (extent.is_whole(shape_)) {
    const bool in_step = extent.is_in_step(shape_);
    std::vector<double> sums = in_step && suits_fft(values.size()) ? transform(values) : std::vector<double>();
    if (sums.empty()) append_sums(shape_, times, values, !in_step, sums);
    std::ranges::copy(spectrum_of_sums(sums, harmonics_within(shape_, extent.count)), std::back_inserter(part));
  } else {
    append_sums(shape_, times, values, false, part);
    append_sums(shape_, times, values, true, part);
  }
  return part;
}

bool interleave(std::span<const WindowPart> parts) {
  const auto overlap = [](const WindowPart& earlier, const WindowPart& later) {
    return std::min(earlier.size(), later.size()) > SampleTimes::kNumbers &&
           SampleTimes::of(later).first < SampleTimes::of(earlier).last;
  };
  return std::ranges::adjacent_find(parts, overlap) != parts.end();
}

std::vector<double> spectrum_of(const WindowShape& shape, std::span<const WindowPart> parts) {
  SampleTimes extent;
  std::vector<double> sums(2 * sums_per_weighting(shape));
  const WindowPart* whole = nullptr;
  for (const WindowPart& part : parts) {
    if (part.size() <= SampleTimes::kNumbers) return {};
    extent.add(SampleTimes::of(part));
    if (SampleTimes::of(part).is_whole(shape)) {
      whole = &part;
    } else if (part.size() == SampleTimes::kNumbers + sums.size()) {
      std::transform(sums.begin(), sums.end(), part.begin() + SampleTimes::kNumbers, sums.begin(), std::plus());
    }
  }
  if (!extent.is_whole(shape)) return {};
  // All that an even window can have beside a whole part is a sample at its edge, which has next to no weight.
  if (whole != nullptr) return {whole->begin() + SampleTimes::kNumbers, whole->end()};
  return spectrum_of_sums(std::span(sums).subspan(extent.is_in_step(shape) ? 0 : sums.size() / 2),
                          harmonics_within(shape, extent.count));
}

}  // namespace gridfold
