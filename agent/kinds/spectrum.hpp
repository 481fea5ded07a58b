// The harmonics of one channel in one window, from all its samples or from parts of them.
//
// A window that holds a whole number of samples is transformed as it is. Any other would leak the fundamental into the
// harmonics, and is weighted by a Hann window, whose zeros fall on them. Both are sums over the samples, so the parts
// of a window add up, wherever they are.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

template <class Scalar>
class kissfft;  // NOLINT(readability-identifier-naming): the library's name.

namespace gridfold {

struct WindowShape {
  double nanos = 0;
  std::uint32_t cycles = 0;  // Of the fundamental; at least 2.
  std::uint32_t harmonics = 0;
};

// The samples of a part of a window, as a list of numbers that can travel. The first is the time of the first.
using WindowPart = std::vector<double>;

// Used by one thread.
class SpectrumMeter {
 public:
  explicit SpectrumMeter(WindowShape shape);
  ~SpectrumMeter();

  // `times` count nanoseconds from the window's start, and rise. There is at least one. Gives a part for each stretch
  // between holes, which samples from elsewhere may fill. A window that is `enclosed` by others of the same split gives
  // none unless most of it is here.
  [[nodiscard]] std::vector<WindowPart> measure(std::span<const double> times, std::span<const double> values,
                                                bool enclosed);

 private:
  [[nodiscard]] WindowPart measure_stretch(std::span<const double> times, std::span<const double> values);
  [[nodiscard]] std::vector<double> transform(std::span<const double> values);

  WindowShape shape_;
  std::unique_ptr<kissfft<double>> fft_;
  std::size_t fft_samples_ = 0;
};

// Whether two of the parts, which are in order of time, take turns sample by sample. They cannot be joined.
[[nodiscard]] bool interleave(std::span<const WindowPart> parts);

// The RMS of the window, and then of each harmonic that lies clear below half the sampling rate. Empty unless the
// parts, which are in order of time, fill the window evenly. They may come from a peer.
[[nodiscard]] std::vector<double> spectrum_of(const WindowShape& shape, std::span<const WindowPart> parts);

}  // namespace gridfold
