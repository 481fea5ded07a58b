#include "agent/node/standing/digest_taker.hpp"

#include <sodium.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "agent/engine/piece_keys.hpp"
#include "agent/node/member_files.hpp"
#include "agent/store/rows.hpp"
#include "schema/standing_generated.h"
#include "schema/wire.hpp"

namespace gridfold::standing {
namespace {

constexpr std::size_t kMaxRememberedDigests = 100'000;  // 2.4 MB for a table and cadence; the rest is read again.
constexpr std::size_t kDigestsPerSplitEntry = 4;        // What remembering a split costs by itself.
constexpr Duration kMemoLife = std::chrono::hours(48);

// `fields` are the time, the key and the values. NULL adds nothing, so neither does a column that the split lacks.
Result<std::vector<std::uint64_t>> hash_readings(const Split& split, std::span<const Field> fields,
                                                 std::size_t key_columns) {
  std::vector<std::uint64_t> identities(split.rows);
  std::vector<std::uint64_t> hashes(split.rows);
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (split.columns[index].empty()) continue;
    GRIDFOLD_ASSIGN(const Column column, decode_column(split.columns[index]));
    if (column.size() != split.rows) return fail(Errc::corrupt, "a column does not fit its split");
    const std::uint64_t name = XXH3_64bits(fields[index].name.data(), fields[index].name.size());
    for (std::size_t row = 0; row < split.rows; ++row) {
      if (column.is_null(row)) continue;
      const std::uint64_t hash = engine::hash_cell(column, row, identities[row] + name);
      hashes[row] += hash;
      if (index <= key_columns) identities[row] = hash;
    }
  }
  return hashes;
}

using HashKey = std::array<std::uint8_t, crypto_shorthash_KEYBYTES>;

// Without a secret, the hash of a period with one reading would give that reading away.
Result<HashKey> hash_key_in(const std::filesystem::path& folder) {
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  HashKey key{};
  crypto_kdf_derive_from_key(key.data(), key.size(), 0, "standing", keys.secret_key.data());
  return key;
}

std::uint64_t veiled(std::uint64_t hash, const HashKey& key) {
  std::array<std::uint8_t, crypto_shorthash_BYTES> out{};
  crypto_shorthash(out.data(), reinterpret_cast<const std::uint8_t*>(&hash), sizeof hash, key.data());
  return std::bit_cast<std::uint64_t>(out);
}

}  // namespace

struct DigestTaker::Question {
  wire::WatchT watch;
  HashKey key{};
  std::vector<std::int64_t> starts;  // Of the periods from the first edge on, and of as many to come.

  [[nodiscard]] PeriodNumber first() const { return watch.edges.front(); }
  [[nodiscard]] PeriodNumber end() const { return watch.edges.back(); }
};

std::vector<std::uint64_t> DigestTaker::take(ByteView watch) {
  Question question{unpack<wire::WatchT>(watch, "a watch").value_or(wire::WatchT())};
  const std::vector<PeriodNumber>& edges = question.watch.edges;
  const Result<Cadence> cadence = Cadence::parse(question.watch.every, question.watch.zone);
  const Result<HashKey> key = hash_key_in(store_.folder());
  if (!key || !cadence || edges.size() < 2 || edges.size() > kMaxEdges || !std::ranges::is_sorted(edges) ||
      edges.front() < cadence->period_at(kEarliestTime) || edges.back() > cadence->period_at(kLatestTime) + 1 ||
      edges.back() - edges.front() > kMaxWatchedPeriods) {
    return {};
  }
  question.key = *key;
  question.watch.overlap = std::clamp<std::int64_t>(question.watch.overlap, 0, cadence->usual_length());
  for (PeriodNumber period = edges.front(); period <= 2 * edges.back() - edges.front(); ++period) {
    question.starts.push_back(cadence->start_of(period));
  }
  std::erase_if(memos_,
                [](const auto& memo) { return std::chrono::steady_clock::now() > memo.second.used + kMemoLife; });

  std::vector<Digest> spans(edges.size() - 1);
  for (const std::string& name : question.watch.tables) {
    const std::optional<StoredTable> table = store_.table(name);
    if (table && table->schema.kind != TableKind::text) add_table(question, table->schema, spans);
  }
  while (!spans.empty() && spans.back() == Digest()) spans.pop_back();
  std::vector<std::uint64_t> numbers;
  for (const Digest& span : spans) numbers.insert(numbers.end(), {span.readings, span.hash});
  return numbers;
}

// Only the widest question renews the memo. The others are about a few of its periods, or about older ones.
void DigestTaker::add_table(const Question& question, const TableSchema& table, std::vector<Digest>& spans) {
  const wire::WatchT& watch = question.watch;
  const std::string time(kTimeColumn);
  const std::int64_t until = question.starts[static_cast<std::size_t>(question.end() - question.first())];
  Scan scan{
      table.name, {{time, Type::timestamp}}, {{time, question.starts.front() - watch.overlap, until + watch.overlap}}};
  for (const Field& field : stored_key(table)) scan.columns.push_back({field.name, Type::text});
  const std::size_t key_columns = scan.columns.size() - 1;
  scan.columns.insert(scan.columns.end(), table.values.begin(), table.values.end());
  const Result<std::shared_ptr<const Snapshot>> snapshot = store_.pin(scan);
  if (!snapshot) return;

  Memo& memo = memos_[fmt::format("{} {} {} {}", watch.every, watch.zone, watch.overlap, table.name)];
  memo.used = std::chrono::steady_clock::now();
  std::map<SplitName, SplitDigests> renewed;
  std::size_t remembered = 0;
  for (std::size_t place = 0; place < (*snapshot)->splits().size(); ++place) {
    const SplitName& name = (*snapshot)->splits()[place].name;
    const auto known = memo.splits.find(name);
    const bool is_known =
        known != memo.splits.end() && known->second.first <= question.first() && question.end() <= known->second.end;
    Result<SplitDigests> digests =
        is_known ? known->second : (*snapshot)->read(place).and_then([&](const Split& split) {
          return digest_split(question, split, scan.columns, key_columns);
        });
    if (!digests) continue;
    for (const auto& [period, digest] : digests->periods) {
      if (period < question.first() || period >= question.end()) continue;
      // Another job's results are no readings: a redo may rightly leave fewer.
      spans[static_cast<std::size_t>(std::ranges::upper_bound(watch.edges, period) - watch.edges.begin()) - 1] +=
          {is_of_standing_job(table.kind) ? 0 : digest.readings, digest.hash};
    }
    remembered += digests->periods.size() + kDigestsPerSplitEntry;
    if (remembered <= kMaxRememberedDigests) renewed[name] = std::move(*digests);
  }
  if (question.end() - question.first() >= memo.periods) {
    memo.splits = std::move(renewed);
    memo.periods = question.end() - question.first();
  }
}

// A reading counts in each period whose job sees it, which with an overlap is up to three.
Result<DigestTaker::SplitDigests> DigestTaker::digest_split(const Question& question, const Split& split,
                                                            std::span<const Field> fields, std::size_t key_columns) {
  GRIDFOLD_ASSIGN(const std::vector<std::uint64_t> hashes, hash_readings(split, fields, key_columns));
  GRIDFOLD_ASSIGN(const Column times, decode_column(split.columns.front()));
  const std::vector<std::int64_t>& starts = question.starts;
  const std::int64_t overlap = question.watch.overlap;
  std::vector<Digest> sums(starts.size() - 1);
  for (std::size_t row = 0; row < times.integers.size(); ++row) {
    const std::int64_t time = times.integers[row];
    const auto is_over = [&](std::int64_t end) { return end + overlap <= time; };
    auto period =
        static_cast<std::size_t>(std::partition_point(starts.begin() + 1, starts.end(), is_over) - starts.begin()) - 1;
    for (; period < sums.size() && starts[period] - overlap <= time; ++period)
      sums[period] += {1, veiled(hashes[row], question.key)};
  }
  SplitDigests digests{question.first(), question.first()};
  for (const Digest& sum : sums) {
    if (sum.readings > 0) digests.periods.emplace_back(digests.end, sum);
    ++digests.end;
  }
  return digests;
}

}  // namespace gridfold::standing
