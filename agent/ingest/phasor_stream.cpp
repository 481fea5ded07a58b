#include "agent/ingest/phasor_stream.hpp"

#include <boost/crc.hpp>
#include <utility>

#include "agent/columns/calendar.hpp"

namespace gridfold {
namespace {

constexpr std::uint32_t kSyncByte = 0xAA;
constexpr std::size_t kFrameHeaderBytes = 14;
constexpr std::size_t kChecksumBytes = 2;
constexpr std::size_t kSizedHeaderBytes = 6;       // SYNC, FRAMESIZE and IDCODE.
constexpr std::size_t kMaxWastedBytes = 4U << 20;  // Of false frames in one piece; beyond that it is all garbage.
constexpr unsigned kChangeAnnounced = 0x0400;      // In STAT.

enum FrameType : std::uint8_t { kDataFrame = 0, kConfig2Frame = 3, kCommandFrame = 4, kLastFrameType = 5 };

std::uint16_t frame_checksum(std::string_view bytes) {
  boost::crc_ccitt_false_t crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return static_cast<std::uint16_t>(crc.checksum());
}

// nullopt where no frame of this stream can start here.
std::optional<std::size_t> frame_size(std::string_view bytes, std::uint16_t id) {
  NetworkBytes header(bytes);
  const bool starts = header.u32(1) == kSyncByte && header.u32(1) >> 4 <= kLastFrameType;
  const std::size_t size = header.u16();
  return starts && header.u16() == id && size >= kFrameHeaderBytes + kChecksumBytes ? std::optional(size)
                                                                                    : std::nullopt;
}

}  // namespace

std::string command_frame(std::uint16_t id, std::uint32_t second, PhasorCommand command) {
  std::string frame;
  const auto add = [&frame](std::uint32_t word) { frame += {static_cast<char>(word >> 8), static_cast<char>(word)}; };
  constexpr std::uint32_t kSync = kSyncByte << 8 | kCommandFrame << 4 | 1;  // Of 2005, which later devices accept too.
  constexpr std::uint32_t kSize = kFrameHeaderBytes + 2 + kChecksumBytes;
  for (const std::uint32_t word :
       {kSync, kSize, std::uint32_t{id}, second >> 16, second, 0U, 0U, static_cast<std::uint32_t>(command)})
    add(word);
  add(frame_checksum(frame));
  return frame;
}

PhasorStream::PhasorStream(std::uint16_t id, std::string table, Events events) : id_(id), events_(std::move(events)) {
  point_.table = std::move(table);
}

void PhasorStream::feed(std::string_view bytes) {
  pending_ += bytes;
  pending_.erase(0, take_frames(pending_));
}

void PhasorStream::end_datagram() {
  if (!std::exchange(pending_, {}).empty()) note_garbage();
}

std::size_t PhasorStream::take_frames(std::string_view bytes) {
  std::size_t at = 0;
  for (std::size_t wasted = 0; bytes.size() - at >= kSizedHeaderBytes;) {
    const std::optional<std::size_t> size = frame_size(bytes.substr(at), id_);
    const bool is_whole = size <= bytes.size() - at;
    if (!is_whole && !is_too_long_for_data(bytes.substr(at), size.value_or(0))) break;
    wants_config_ = wants_config_ || !is_whole;
    // The checksum of a whole frame, its own included, is 0.
    if (size && is_whole && frame_checksum(bytes.substr(at, *size)) == 0) {
      in_garbage_ = false;
      if (const Result<> read = read_frame(bytes.substr(at, *size)); !read) events_.reject(read.error().message);
      at += *size;
      continue;
    }
    note_garbage();
    wasted += is_whole ? size.value_or(0) : 0;
    if (wasted > kMaxWastedBytes) return bytes.size();
    ++at;
  }
  return at;
}

// Its size is damaged, or the configuration has changed. To wait for its end would hold up the frames behind it.
bool PhasorStream::is_too_long_for_data(std::string_view start, std::size_t size) const {
  return config_ && static_cast<unsigned char>(start[1]) >> 4 == kDataFrame &&
         size > kFrameHeaderBytes + config_->data_bytes + kChecksumBytes;
}

void PhasorStream::note_garbage() {
  if (!std::exchange(in_garbage_, true))
    events_.reject(fmt::format("skipped bytes that are no frame of id {} with a right checksum", id_));
}

Result<> PhasorStream::read_frame(std::string_view frame) {
  const int type = static_cast<unsigned char>(frame[1]) >> 4;
  NetworkBytes bytes(frame.substr(kSizedHeaderBytes));
  const std::uint32_t second = bytes.u32();
  const std::uint32_t fraction = bytes.u32();
  const std::string_view body = bytes.text(frame.size() - kFrameHeaderBytes - kChecksumBytes);
  if (type == kDataFrame) return read_data(second, fraction, body);
  if (type != kConfig2Frame) return {};
  config_.reset();
  wants_config_ = true;
  GRIDFOLD_ASSIGN(config_, parse_phasor_config(body));
  wants_config_ = false;
  return {};
}

Result<> PhasorStream::read_data(std::uint32_t second, std::uint32_t fraction, std::string_view body) {
  if (!config_ || body.size() != config_->data_bytes) {
    wants_config_ = true;
    return fail(Errc::bad_input, "a data frame came without a configuration that fits it");
  }
  const std::int64_t ticks = fraction & 0xFFFFFF;
  const std::int64_t base = config_->time_base;
  if (ticks >= base) return fail(Errc::bad_input, "a data frame's fraction of a second is not below its TIME_BASE");
  // To the microsecond, which is all that the clock is good for, so that PMUs with different bases share their stamps.
  const std::int64_t micros = (ticks * 1'000'000 + base / 2) / base;

  NetworkBytes bytes(body);
  bool change_announced = false;
  for (const PhasorConfig::Pmu& pmu : config_->pmus) {
    point_.clear();
    point_.time = second * kNanosPerSecond + micros * 1000;
    change_announced = (take_pmu_data(pmu, bytes, point_) & kChangeAnnounced) != 0 || change_announced;
    point_.add_number("time_quality", (fraction >> 24) & 0xF);
    events_.reading(point_);
  }
  // Devices differ in whether the change comes as the bit is set or as it is cleared.
  if (std::exchange(change_announced_, change_announced) != change_announced) wants_config_ = true;
  return {};
}

}  // namespace gridfold
