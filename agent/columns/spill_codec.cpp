#include "agent/columns/spill_codec.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "agent/columns/byte_stream.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/columns/codec.hpp"
#include "agent/columns/decimal.hpp"
#include "agent/columns/packing.hpp"

namespace gridfold {
namespace {

static_assert(std::endian::native == std::endian::little, "a number's low bytes are copied as they lie in memory");

// Before each run of bytes in a spool.
struct SpillFrame {
  std::uint64_t checksum;
  std::uint64_t bytes;
};

// It ends the bytes. Before it come each number less `low` in `width` bytes, and then the validity of each row.
// Text has the stored encoding instead, which keeps the dictionary; or, given a `width`, its ends and its bytes.
struct Trailer {
  std::uint64_t low = 0;
  std::uint32_t rows = 0;
  std::uint32_t unit = 0;  // Integers were divided by it, and reals multiplied; 0 for a real's bits.
  std::uint8_t width = 0;
  Type type = Type::real;
  bool has_nulls = false;
  std::array<std::uint8_t, 5> padding{};
};

// Empty unless all are decimals with no more places than a sample of them has.
std::vector<std::int64_t> as_digits(std::span<const double> reals, Trailer& trailer) {
  std::vector<std::int64_t> numbers(reals.size());
  const std::optional<int> scale = all_digits(reals, numbers.data());
  if (!scale) return {};
  trailer.unit = static_cast<std::uint32_t>(power_of_ten(*scale));
  return numbers;
}

std::vector<std::int64_t> as_integers(const Column& column, Trailer& trailer) {
  std::vector<std::int64_t> numbers = column.type == Type::real ? as_digits(column.reals, trailer) : column.integers;
  if (numbers.empty()) {
    numbers.resize(column.reals.size());
    std::memcpy(numbers.data(), column.reals.data(), numbers.size() * sizeof(double));
  } else if (column.type != Type::real) {
    trailer.unit = 1;
    if (std::ranges::any_of(numbers, [](std::int64_t number) { return number % kNanosPerSecond != 0; })) return numbers;
    trailer.unit = kNanosPerSecond;
    for (std::int64_t& number : numbers) number /= kNanosPerSecond;
  }
  return numbers;
}

Bytes pack_numbers(const Column& column, Trailer& trailer) {
  const std::vector<std::int64_t> numbers = as_integers(column, trailer);
  const auto [least, greatest] = extremes_of(numbers);
  const auto low = static_cast<std::uint64_t>(least);
  const auto width = static_cast<std::size_t>(71 - std::countl_zero(static_cast<std::uint64_t>(greatest) - low)) / 8;
  trailer.low = low;
  trailer.width = static_cast<std::uint8_t>(width);

  Bytes bytes(numbers.size() * width + column.valid.size() + sizeof trailer);
  std::uint8_t* out = bytes.data();
  for (const std::int64_t number : numbers) {
    const std::uint64_t offset = static_cast<std::uint64_t>(number) - low;
    std::memcpy(out, &offset, sizeof offset);  // What follows overwrites the surplus.
    out += width;
  }
  std::ranges::copy(column.valid, out);
  return bytes;
}

template <class T, class Convert>
void unpack_numbers(const std::uint8_t* in, const Trailer trailer, std::vector<T>& values, Convert convert) {
  const std::uint64_t mask = trailer.width == 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << 8 * trailer.width) - 1;
  values.resize(trailer.rows);
  for (T& value : values) {
    std::uint64_t word = 0;
    std::memcpy(&word, in, sizeof word);
    in += trailer.width;
    value = convert(static_cast<std::int64_t>(trailer.low + (word & mask)));
  }
}

// Short texts that each have an entry of their own cost the stored encoding the most time, and save it the least room.
bool is_best_plain(const Column& column) {
  constexpr std::size_t kShortTextBytes = 32;
  const Texts& texts = column.dictionary;
  if (!column.valid.empty() || texts.size() != column.size()) return false;
  std::uint32_t row = 0;
  return texts.bytes.size() / kShortTextBytes < texts.size() &&
         std::ranges::all_of(column.codes, [&](std::uint32_t code) { return code == row++; });
}

Bytes pack_texts(const Column& column, Trailer& trailer) {
  Bytes bytes;
  if (is_best_plain(column)) {
    const Texts& texts = column.dictionary;
    trailer.width = sizeof(std::uint32_t);
    const std::size_t ends_bytes = texts.size() * trailer.width;
    bytes.resize(ends_bytes + texts.bytes.size());
    std::memcpy(bytes.data(), texts.ends.data(), ends_bytes);
    std::memcpy(bytes.data() + ends_bytes, texts.bytes.data(), texts.bytes.size());
  } else {
    bytes = encode_column(column);
  }
  bytes.resize(bytes.size() + sizeof trailer);
  return bytes;
}

Result<Column> unpack_texts(ByteView body, const Trailer& trailer) {
  if (trailer.width == 0) return decode_column(Bytes(body.begin(), body.end()));  // A copy is aligned.
  Column column{.type = Type::text};
  const std::size_t ends_bytes = std::size_t{trailer.rows} * trailer.width;
  column.dictionary.ends.resize(trailer.rows);
  std::memcpy(column.dictionary.ends.data(), body.data(), ends_bytes);
  column.dictionary.bytes.resize(body.size() - ends_bytes);
  std::memcpy(column.dictionary.bytes.data(), body.data() + ends_bytes, body.size() - ends_bytes);
  column.codes.resize(trailer.rows);
  std::iota(column.codes.begin(), column.codes.end(), 0U);
  return column;
}

Bytes encode_spilled(const Column& column) {
  Trailer trailer{
      .rows = static_cast<std::uint32_t>(column.size()), .type = column.type, .has_nulls = !column.valid.empty()};
  Bytes bytes = column.type == Type::text ? pack_texts(column, trailer) : pack_numbers(column, trailer);
  std::memcpy(bytes.data() + bytes.size() - sizeof trailer, &trailer, sizeof trailer);
  return bytes;
}

Result<Column> decode_spilled(ByteView bytes) {
  Trailer trailer;
  const ByteView body = bytes.first(bytes.size() - sizeof trailer);
  std::memcpy(&trailer, body.data() + body.size(), sizeof trailer);
  if (trailer.type == Type::text) return unpack_texts(body, trailer);

  Column column{.type = trailer.type};
  const std::int64_t unit = trailer.unit;
  if (column.type != Type::real) {
    unpack_numbers(body.data(), trailer, column.integers, [unit](std::int64_t number) { return number * unit; });
  } else if (unit == 0) {
    unpack_numbers(body.data(), trailer, column.reals, [](std::int64_t bits) { return std::bit_cast<double>(bits); });
  } else {
    unpack_numbers(body.data(), trailer, column.reals,
                   [unit](std::int64_t digits) { return small_to_double(digits) / static_cast<double>(unit); });
  }
  if (trailer.has_nulls) column.valid.assign(body.end() - static_cast<std::ptrdiff_t>(trailer.rows), body.end());
  return column;
}

}  // namespace

Result<> spill_bytes(ByteView bytes, Spool& spool) {
  const SpillFrame frame{XXH3_64bits(bytes.data(), bytes.size()), bytes.size()};
  GRIDFOLD_TRY(spool.append(std::as_bytes(std::span(&frame, 1))));
  return spool.append(std::as_bytes(bytes));
}

Result<Bytes> read_spilled_bytes(const Spool& spool, std::uint64_t& offset) {
  const auto damaged = [] { return fail(Errc::corrupt, "a temporary file read back wrong: the disk is failing"); };
  SpillFrame frame{};
  GRIDFOLD_TRY(spool.read(offset, std::as_writable_bytes(std::span(&frame, 1))));
  offset += sizeof frame;
  if (frame.bytes > spool.size() - offset) return damaged();
  Bytes bytes(static_cast<std::size_t>(frame.bytes));
  GRIDFOLD_TRY(spool.read(offset, std::as_writable_bytes(std::span(bytes))));
  offset += frame.bytes;
  if (XXH3_64bits(bytes.data(), bytes.size()) != frame.checksum) return damaged();
  return bytes;
}

Result<> spill_columns(std::span<const Column> columns, Spool& spool) {
  Bytes block;
  for (const Column& column : columns) {
    const Bytes blob = encode_spilled(column);
    put_varint(block, blob.size());
    block.insert(block.end(), blob.begin(), blob.end());
  }
  return spill_bytes(block, spool);
}

Result<std::vector<Column>> read_spilled(const Spool& spool, std::uint64_t& offset, std::size_t most) {
  GRIDFOLD_ASSIGN(const Bytes block, read_spilled_bytes(spool, offset));
  std::vector<Column> columns;
  for (ByteReader reader(block); !reader.finished() && columns.size() < most;) {
    GRIDFOLD_ASSIGN(columns.emplace_back(), decode_spilled(reader.take(reader.varint())));
  }
  return columns;
}

}  // namespace gridfold
