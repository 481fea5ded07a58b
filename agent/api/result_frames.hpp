// A result as typed frames, so that a client's sink gets the very batches that the node made.
#pragma once

#include "agent/api/result_writer.hpp"
#include "agent/api/service.hpp"

namespace gridfold::api {

inline constexpr std::string_view kFramesFormat = "frames";
inline constexpr std::string_view kFramesType = "application/vnd.gridfold.frames";

inline constexpr std::uint32_t kMaxResultFrameBytes = 256U << 20;  // Far above any batch.

// Each frame is a wire::ResultFrame after its length, as four little-endian bytes.
class FrameWriter final : public ResultSink {
 public:
  explicit FrameWriter(Output output) : output_(std::move(output)) {}

  [[nodiscard]] Result<> begin(const ResultHeader& header) override;
  [[nodiscard]] Result<> rows(const Batch& batch) override;
  [[nodiscard]] Result<> finish(const Result<JobReport>& outcome);

 private:
  Output output_;
};

// Feeds `sink` up to the last frame, and returns the outcome in it. A stream that ends before that is an error.
[[nodiscard]] Result<JobReport> read_frames(const ByteSource& source, ResultSink& sink,
                                            std::uint32_t max_frame_bytes = kMaxResultFrameBytes);

}  // namespace gridfold::api
