#include "agent/programs/line_shuffle.hpp"

#include "agent/engine/piece.hpp"
#include "agent/programs/error_stream.hpp"

namespace gridfold::programs {
namespace {

// As Hadoop's HashPartitioner does with a Text, so that each reducer gets the keys that it would get there.
std::uint8_t reducer_of(std::string_view key, std::uint32_t reducers) {
  std::uint32_t hash = 1;
  for (const char letter : key) hash = 31 * hash + static_cast<std::uint32_t>(static_cast<std::int8_t>(letter));
  return static_cast<std::uint8_t>((hash & INT32_MAX) % reducers);
}

}  // namespace

Result<> LineShuffle::add(std::string_view line, std::uint32_t count) {
  return lines.add({reducers_ > 1 ? reducer_of(key_of(line), reducers_) : std::uint8_t{0}, line, count});
}

Result<> LineShuffle::absorb(LineShuffle& other) {
  GRIDFOLD_TRY(add_counters(counters, other.counters));
  return lines.absorb(other.lines);
}

Result<> LineShuffle::encode(const PieceSink& sink) {
  Batch batch = engine::empty_batch(kShuffleTypes);
  const auto flush = [&] {
    return engine::encode_pieces(std::exchange(batch, engine::empty_batch(kShuffleTypes)), sink);
  };
  for (const auto& [name, amount] : counters) {
    append(batch.columns[0], name);
    append_null(batch.columns[1]);
    append(batch.columns[2], amount);
  }
  GRIDFOLD_TRY(lines.pour([&](const CountedLine& next) {
    const std::string_view key = key_of(next.line);
    append(batch.columns[0], key);
    append(batch.columns[1], next.line.substr(key.size()));
    append(batch.columns[2], std::int64_t{next.count});
    return engine::is_full(batch) ? flush() : Result<>();
  }));
  return batch.rows() > 0 ? flush() : Result<>();
}

Result<> LineShuffle::merge(ByteView piece) {
  GRIDFOLD_ASSIGN(const Batch batch, engine::decode_piece(piece, kShuffleTypes));
  const Column& keys = batch.columns[0];
  const Column& rests = batch.columns[1];
  std::string line;
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    const std::int64_t count = batch.columns[2].integers[row];
    if (keys.is_null(row) || (!rests.is_null(row) && (count < 1 || count > kMaxRepeats))) {
      return fail(Errc::corrupt, "a streaming job's partial result is damaged");
    }
    GRIDFOLD_TRY(rests.is_null(row)
                     ? add_counter(counters, keys.text(row), count)
                     : add(line.assign(keys.text(row)).append(rests.text(row)), static_cast<std::uint32_t>(count)));
  }
  return {};
}

}  // namespace gridfold::programs
