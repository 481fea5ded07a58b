// Digests of a node's readings by period, from which a standing job's host tells where late rows have arrived.
#pragma once

#include "agent/standing/backlog.hpp"
#include "agent/store/store.hpp"

namespace gridfold::standing {

// It remembers what each split adds to each period, so it reads only splits that are new. One thread uses it.
class DigestTaker {
 public:
  explicit DigestTaker(Store& store) : store_(store) {}

  // For each span of a packed wire::Watch, its readings and their hash. Empty where there are none. What cannot be
  // read counts as absent: the job that needs it says so.
  [[nodiscard]] std::vector<std::uint64_t> take(ByteView watch);

 private:
  struct SplitDigests {
    PeriodNumber first = 0;  // It says all that the split adds to [first, end).
    PeriodNumber end = 0;
    std::vector<std::pair<PeriodNumber, Digest>> periods;
  };
  struct Memo {
    Instant used;
    std::int64_t periods = 0;  // Of the widest question.
    std::map<SplitName, SplitDigests> splits;
  };
  struct Question;

  void add_table(const Question& question, const TableSchema& table, std::vector<Digest>& spans);
  [[nodiscard]] static Result<SplitDigests> digest_split(const Question& question, const Split& split,
                                                         std::span<const Field> fields, std::size_t key_columns);

  Store& store_;
  std::map<std::string, Memo> memos_;  // By table and cadence.
};

}  // namespace gridfold::standing
